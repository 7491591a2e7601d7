"""Chooses each layer's kernel and works out its arguments, as TensorFlow Lite rounds them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from emberwatch.errors import EmberwatchError
from emberwatch.firmware.graph import Layer, Tensor, name_in

ADD_HEADROOM_BITS = 20
PATCH_BYTES = 4096  # Gathered for one call of CMSIS-NN.

Pair = tuple[int, int]  # Height, width.


@dataclass(frozen=True, eq=False)
class Call:
    layer: Layer
    kernel: str  # Picks the code in network.c.jinja.
    arguments: dict[str, Any]
    scratch_bytes: int = 0

    @property
    def constant_bytes(self) -> int:
        return sum(v.nbytes for v in self.arguments.values() if isinstance(v, np.ndarray))

    @property
    def multiplies(self) -> int:
        _, height, width, _ = self.layer.output.shape
        return height * width * self.layer.constants[0].size if self.layer.constants else 0


def choose(layer: Layer) -> Call:
    match layer.operator:
        case "CONV_2D" | "DEPTHWISE_CONV_2D":
            return _convolution(layer)
        case "MAX_POOL_2D" | "AVERAGE_POOL_2D":
            return _pool(layer)
        case "ADD":
            return _add(layer)
        case _:
            return _concatenation(layer)


def _convolution(layer: Layer) -> Call:
    (source,), output, options = layer.inputs, layer.output, layer.options
    weights, *bias = layer.constants
    _, height, width, channels = source.shape
    _, rows, columns, depth = weights.shape
    scales = np.broadcast_to(weights.scales, output.shape[3])
    factors = np.array(
        [_fixed_point(source.scale * float(scale) / output.scale) for scale in scales], np.int32
    )
    dilation = (options.dilationHFactor, options.dilationWFactor)
    arguments: dict[str, Any] = _window(layer, (rows, columns), dilation) | {
        "filter": weights.shape,
        "weights": weights.constant,
        "bias": bias[0].constant if bias else np.zeros(len(scales), np.int32),
        "multipliers": factors[:, 0],
        "shifts": factors[:, 1],
        "inlined": bool((factors[:, 1] < 0).all()),  # See emberwatch_cmsis.h.
    }
    taps = rows * columns * depth
    if layer.operator == "DEPTHWISE_CONV_2D":
        three = (rows, columns, depth, dilation) == (3, 3, channels, (1, 1))
        arguments["inlined"] &= three
        return Call(layer, "depthwise", arguments, 0 if (rows, columns) == (3, 3) else 2 * taps)
    if depth != channels:
        raise EmberwatchError("cannot export CONV_2D in groups")
    # With the input's zero in the bias, CMSIS-NN need not sum every weight on each call.
    sums = arguments["weights"].reshape(-1, taps).sum(1)
    arguments["bias"] = (arguments["bias"] - source.zero * sums).astype(np.int32)
    pixels = output.size // len(scales)
    pointwise = (rows, columns) == (1, 1) and pixels == height * width
    dense = (rows, columns, pixels) == (height, width, 1) and dilation == (1, 1)
    if pointwise or (dense and arguments["padding"] == (0, 0)):
        return Call(layer, "multiply", arguments)
    batch = min(pixels, 2 * max(PATCH_BYTES // taps // 2, 1))
    return Call(layer, "convolve", arguments | {"batch": batch}, batch * taps)


def _pool(layer: Layer) -> Call:
    size = (layer.options.filterHeight, layer.options.filterWidth)
    arguments = _window(layer, size, (1, 1)) | {"filter": (1, *size, 1)}
    channels = layer.output.shape[3]
    by_fours = channels % 4 == 0 and arguments["range"] == (-128, 127)
    if layer.operator == "MAX_POOL_2D":
        return Call(layer, "max_pool" if by_fours else "arm_max_pool_s8", arguments)
    unpadded = layer.options.padding == schema.Padding.VALID
    if by_fours and unpadded and math.prod(size) <= 256:  # Sums must fit 16 bits.
        return Call(layer, "average_pool", arguments)
    return Call(layer, "arm_avgpool_s8", arguments, 4 * channels)


def _add(layer: Layer) -> Call:
    if any(source.shape != layer.output.shape for source in layer.inputs):
        raise EmberwatchError("cannot export ADD of tensors with different shapes")
    common = 2 * max(source.scale for source in layer.inputs)
    arguments = {
        "factors": [_fixed_point(source.scale / common) for source in layer.inputs],
        "headroom": ADD_HEADROOM_BITS,
        "factor": _fixed_point(common / (2**ADD_HEADROOM_BITS * layer.output.scale)),
        "range": _range(layer),
    }
    return Call(layer, "add", arguments)


def _concatenation(layer: Layer) -> Call:
    if any(source.shape[:-1] != layer.output.shape[:-1] for source in layer.inputs):
        raise EmberwatchError("cannot export CONCATENATION on any axis but the last")
    if len({(tensor.scale, tensor.zero) for tensor in (*layer.inputs, layer.output)}) > 1:
        raise EmberwatchError("cannot export CONCATENATION of tensors with different scales")
    return Call(layer, "concatenation", {})


def _window(layer: Layer, size: Pair, dilation: Pair) -> dict[str, Any]:
    """What sliding operators share. The output's size tells SAME padding from VALID."""
    source, output = layer.inputs[0].shape, layer.output.shape
    stride = (layer.options.strideH, layer.options.strideW)
    padding = tuple(
        max((output[1 + i] - 1) * stride[i] + (size[i] - 1) * dilation[i] + 1 - source[1 + i], 0)
        // 2
        for i in range(2)
    )
    return {"stride": stride, "padding": padding, "dilation": dilation, "range": _range(layer)}


def _range(layer: Layer) -> tuple[int, int]:
    """The int8 values that the fused activation lets through."""
    name = name_in(schema.ActivationFunctionType, layer.options.fusedActivationFunction)
    if name not in ("NONE", "RELU", "RELU6"):
        raise EmberwatchError(f"cannot export {layer.operator} with the activation {name}")
    return (
        -128 if name == "NONE" else layer.output.zero,
        min(_quantise(6, layer.output), 127) if name == "RELU6" else 127,
    )


def _quantise(value: float, tensor: Tensor) -> int:
    return tensor.zero + math.floor(float(np.float32(value) / tensor.scales[0]) + 0.5)


def _fixed_point(factor: float) -> tuple[int, int]:
    """A multiplier and a shift such that `factor` is multiplier × 2^(shift − 31)."""
    fraction, shift = math.frexp(factor)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, shift = multiplier // 2, shift + 1
    return (multiplier, shift) if multiplier and shift >= -31 else (2**30, -31)  # Gives 0.
