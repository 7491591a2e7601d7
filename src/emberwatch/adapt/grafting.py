"""Adds a site's branch to a TensorFlow Lite model, and takes it off again.

    ─ layer ─ layer ─ … ─ last layer ───────────────────────── ADD ─ score
        └ mean  └ mean ─ embedding ─ 1×1 CONV_2D, ReLU ─ minus ─┘

The branch can only lower a score, and leaves it as it was wherever its ReLU gives 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from emberwatch.detect.scores import HIGHEST, LOWEST, STEPS_PER_LOGIT

_MARK = b"site branch"  # Begins the name of each of the branch's tensors.
_STEP = 1 / STEPS_PER_LOGIT
_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3}  # That of the other operators is 2.


class Graft:
    """Only appends to the model's codes, tensors and buffers, so that `pruned` can undo it."""

    def __init__(self, model: Any, taps: Sequence[int]) -> None:
        """Adds the layers that give `embedding`: the mean of each channel of each tap."""
        self._model, self._graph = model, model.subgraphs[0]
        means = [self._unscaled(self._mean(tap)) for tap in taps]
        self.embedding = self._tensor([1, 1, 1, sum(map(self._width, means))], 1)
        self._layer("CONCATENATION", means, self.embedding, schema.ConcatenationOptionsT(3))

    def lower(self, weights: NDArray[np.int8], bias: int, step: float) -> None:
        """Takes max(0, step × (weights · embedding + bias)) steps off the score."""
        penalty = self._tensor([1, 1, 1, 1], _STEP, LOWEST)
        negative = self._tensor([1, 1, 1, 1], _STEP, HIGHEST)
        for source, output, constants, activation in (
            (self.embedding, penalty, (weights, bias, step * _STEP), "RELU"),
            (penalty, negative, (np.array([-1], np.int8), 0, 1), "NONE"),
        ):
            then = getattr(schema.ActivationFunctionType, activation)
            options = schema.Conv2DOptionsT(schema.Padding.VALID, 1, 1, then)
            self._layer("CONV_2D", self._weighed(source, *constants), output, options)
        score = self._tensor([1, 1, 1, 1], _STEP)
        self._layer("ADD", [int(self._graph.outputs[0]), negative], score, schema.AddOptionsT())
        _set_output(self._model, score)

    def _mean(self, tap: int) -> int:
        _, height, width, channels = map(int, self._graph.tensors[tap].shape)
        mean = self._tensor([1, 1, 1, channels], *self._quantisation(tap))
        options = schema.Pool2DOptionsT(schema.Padding.VALID, width, height, width, height)
        self._layer("AVERAGE_POOL_2D", [tap], mean, options)
        # Straight after the tap's own layer, so that the device need not keep the tap in memory.
        operators = self._graph.operators
        made = next((i for i, layer in enumerate(operators) if layer.outputs[0] == tap), -1)
        operators.insert(made + 1, operators.pop())
        return mean

    def _unscaled(self, source: int) -> int:
        """The same int8 values with scale 1 and zero point 0: only like tensors can be joined."""
        (scale, zero), ones = self._quantisation(source), np.ones(self._width(source), np.int8)
        output = self._tensor([1, 1, 1, len(ones)], 1)
        inputs = self._weighed(source, ones, [zero] * len(ones), 1 / scale)
        options = schema.DepthwiseConv2DOptionsT(schema.Padding.VALID, 1, 1, 1)
        self._layer("DEPTHWISE_CONV_2D", inputs, output, options)
        return output

    def _weighed(
        self, source: int, weights: NDArray[np.int8], bias: int | list[int], scale: float
    ) -> list[int]:
        """The inputs of a 1×1 convolution."""
        biases, scale = np.array(bias, "<i4", ndmin=1), float(np.float32(scale))
        return [
            source,
            self._tensor([1, 1, 1, len(weights)], scale, 0, weights),
            self._tensor([len(biases)], scale * self._quantisation(source)[0], 0, biases),
        ]

    def _width(self, tensor: int) -> int:
        return int(self._graph.tensors[tensor].shape[-1])

    def _quantisation(self, tensor: int) -> tuple[float, int]:
        given = self._graph.tensors[tensor].quantization
        return float(given.scale[0]), int(given.zeroPoint[0])

    def _layer(self, operator: str, inputs: list[int], output: int, options: Any) -> None:
        codes, code = self._model.operatorCodes, getattr(schema.BuiltinOperator, operator)
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self._graph.operators.append(schema.OperatorT(len(codes), inputs, [output], kind, options))
        version = _INT8_VERSIONS.get(operator, 2)
        codes.append(schema.OperatorCodeT(code, version=version, builtinCode=code))

    def _tensor(self, shape: list[int], scale: float, zero: int = 0, data: Any = None) -> int:
        tensors, buffers = self._graph.tensors, self._model.buffers
        wide = data is not None and data.itemsize > 1
        tensors.append(
            schema.TensorT(
                shape,
                schema.TensorType.INT32 if wide else schema.TensorType.INT8,
                len(buffers),
                b"%b %d" % (_MARK, len(tensors)),
                schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero]),
            )
        )
        buffers.append(schema.BufferT(None if data is None else data.view(np.uint8)))
        return len(tensors) - 1


def pruned(model: Any) -> Any:
    """The model as it was trained."""
    graph = model.subgraphs[0]
    own = sum(not (tensor.name or b"").startswith(_MARK) for tensor in graph.tensors)
    if added := len(graph.tensors) - own:
        kept = [layer for layer in graph.operators if layer.outputs[0] < own]
        del model.operatorCodes[len(kept) - len(graph.operators) :]
        del graph.tensors[own:], model.buffers[-added:]
        graph.operators = kept
        _set_output(model, int(kept[-1].outputs[0]))
    return model


def _set_output(model: Any, tensor: int) -> None:
    model.subgraphs[0].outputs = [tensor]
    for signature in model.signatureDefs or ():
        signature.outputs[0].tensorIndex = tensor
