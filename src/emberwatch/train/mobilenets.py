"""MobileNets for grey pictures, built from timm's ImageNet weights.

Only convolutions, additions and average pooling are used, since CMSIS-NN has those.
"""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers
from numpy.typing import NDArray
from safetensors.numpy import load_file

from emberwatch.detect.frames import SIDE
from emberwatch.errors import EmberwatchError
from emberwatch.train.blocks import BatchNorm, relu
from emberwatch.train.fitting import Model

Channels = NDArray[np.int64]


@dataclass(frozen=True)
class MobileNet:
    """The first `len(widths) - 1` stages of a pretrained network, narrowed to `widths`."""

    name: str
    weights: str
    widths: tuple[int, ...]  # Of the stem, then of each stage.
    strides: tuple[int, ...]  # Of each stage.
    head: int
    uncapped: bool = False  # Whether it was pretrained with ReLUs that do not stop at 6.
    epsilon: float = 1e-5

    def build(self) -> Model:
        try:
            path = hf_hub_download(self.weights, "model.safetensors")
        except OSError as error:
            raise EmberwatchError(f"cannot download {self.weights} from huggingface.co") from error
        return _Builder(self, load_file(path)).network()


class _Builder:
    """Narrowing keeps each layer's channels with the largest batch-norm gain."""

    def __init__(self, plan: MobileNet, weights: dict[str, NDArray[np.float32]]) -> None:
        self.plan, self.weights = plan, weights
        self.shrunk = np.ones(1, np.float32)  # By how much each channel of the last layer was.

    def network(self) -> Model:
        plan, weights = self.plan, self.weights
        weights["conv_stem.weight"] = weights["conv_stem.weight"].sum(axis=1, keepdims=True)
        source = keras.Input((SIDE, SIDE, 1))
        kept = self.strongest("bn1", plan.widths[0])
        x = self.convolve(source, "conv_stem", "bn1", np.arange(1), kept, stride=2)
        for stage, (width, stride) in enumerate(zip(plan.widths[1:], plan.strides, strict=True)):
            names = (f"blocks.{stage}.{index}." for index in count())
            outputs = self.strongest(f"blocks.{stage}.0.bn{3 if stage else 2}", width)
            for block in takewhile(lambda name: f"{name}conv_dw.weight" in weights, names):
                y = self.block(x, block, kept, outputs, stride, expands=stage > 0)
                x = layers.Add()([x, y]) if kept is outputs else y
                kept, stride = outputs, 1
        x = layers.Conv2D(plan.head, 1, use_bias=False)(x)
        x = relu(BatchNorm()(x), capped=True)
        x = layers.Dropout(0.2)(layers.AveragePooling2D(x.shape[1:3])(x))
        logit = layers.Conv2D(1, 1, name="logit", kernel_initializer="zeros")(x)
        return keras.Model(source, logit, name=plan.name)

    def block(
        self, x: Any, name: str, inputs: Channels, outputs: Channels, stride: int, expands: bool
    ) -> Any:
        if not expands:
            x = self.convolve(x, name + "conv_dw", name + "bn1", None, inputs, stride)
            return self.convolve(x, name + "conv_pw", name + "bn2", inputs, outputs, linear=True)
        wide, narrow = self.weights[name + "conv_pw.weight"].shape[:2]
        inner = self.strongest(name + "bn2", wide * len(inputs) // narrow)
        x = self.convolve(x, name + "conv_pw", name + "bn1", inputs, inner)
        x = self.convolve(x, name + "conv_dw", name + "bn2", None, inner, stride)
        return self.convolve(x, name + "conv_pwl", name + "bn3", inner, outputs, linear=True)

    def strongest(self, norm: str, width: int) -> Channels:
        return np.sort(np.argsort(-np.abs(self.weights[f"{norm}.weight"]))[:width])

    def convolve(
        self,
        x: Any,
        conv: str,
        norm: str,
        inputs: Channels | None,
        outputs: Channels,
        stride: int = 1,
        linear: bool = False,
    ) -> Any:
        """A convolution with its batch norm; a depthwise one if `inputs` is None."""
        kernel = self.weights[f"{conv}.weight"][outputs]
        options = {"strides": stride, "padding": "same", "use_bias": False}
        if inputs is None:
            layer = layers.DepthwiseConv2D(kernel.shape[2:], **options)
            kernel = kernel.transpose(2, 3, 0, 1)
        else:
            layer = layers.Conv2D(len(outputs), kernel.shape[2:], **options)
            kernel = kernel[:, inputs].transpose(2, 3, 1, 0)
        normalise = BatchNorm(self.plan.epsilon)
        x = normalise(layer(x))
        layer.set_weights([kernel * self.shrunk[:, None]])
        parts = ("weight", "bias", "running_mean", "running_var")
        gain, shift, mean, variance = (self.weights[f"{norm}.{part}"][outputs] for part in parts)
        # All channels share one int8 scale, so bring the loud ones under the cap; the next
        # layer's weights make up for it.
        self.shrunk = np.ones_like(gain)
        if self.plan.uncapped and not linear:
            self.shrunk = np.maximum((np.maximum(shift, 0) + 4 * np.abs(gain)) / 5, 0.25)
        normalise.set_weights([gain / self.shrunk, shift / self.shrunk, mean, variance])
        return x if linear else relu(x, capped=True)
