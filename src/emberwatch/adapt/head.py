"""The end of a network, where a site's branch is grafted on.

    embedding ─ last layer ─────────────────────── ADD ─ score
              └ units (ReLU) ─ minus their sum ────┘

The branch can only lower a score, and leaves it as it was wherever no unit fires.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.network import Network
from emberwatch.detect.scores import HIGHEST, LOWEST, STEPS_PER_LOGIT, Sensor
from emberwatch.errors import EmberwatchError

Embeddings = NDArray[np.int8]  # What the last layer takes, along the last axis.
Scores = NDArray[np.int64]
Floats = NDArray[np.float64]

_MARK = b"site"  # Begins the name of each of the branch's tensors.
_STEP = 1 / STEPS_PER_LOGIT


@dataclass(frozen=True, eq=False)
class Branch:
    """Each unit takes max(0, weights · embedding + bias) off the score, in int8 steps of both."""

    weights: Floats
    biases: Floats


class Head:
    """One of a bundle's networks as it was trained: any earlier branch is taken off."""

    def __init__(self, bundle: Bundle, sensor: Sensor) -> None:
        self._model = _pruned(schema.ModelT.InitFromPackedBuf(bundle.model(sensor)))
        graph = self._model.subgraphs[0]
        last = graph.operators[-1]
        self._embedding, self._depth = int(last.inputs[0]), len(graph.operators) - 1
        shape = graph.tensors[self._embedding].shape
        if not isinstance(last.builtinOptions, schema.Conv2DOptionsT) or np.prod(shape[:-1]) != 1:
            raise EmberwatchError(
                f"{bundle.name}: {sensor}.tflite cannot be adapted: it ends in no 1×1 CONV_2D"
            )
        self.width = int(shape[-1])
        self.original = _packed(self._model)
        self._network = Network(self.original, keep_layers=True)

    def embed(self, tensor: NDArray[np.int8]) -> tuple[Embeddings, int]:
        """An input's embedding, and its score."""
        score = self._network(tensor)
        return self._network.layer(self._embedding), score

    def grafted(self, branch: Branch | None) -> bytes:
        return _packed(self._with(branch))

    def scorer(self, branch: Branch | None) -> "Scorer":
        """Runs the grafted network's own layers from the embedding on, so it is bit-exact."""
        model = self._with(branch)
        graph = model.subgraphs[0]
        graph.inputs, graph.operators = [self._embedding], graph.operators[self._depth :]
        model.signatureDefs = None
        return Scorer(_packed(model))

    def _with(self, branch: Branch | None) -> Any:
        model = deepcopy(self._model)
        if branch is not None:
            _Graft(model).add(self._embedding, branch)
        return model


class Scorer(Network):
    def each(self, embeddings: Embeddings) -> Scores:
        rows = embeddings.reshape(-1, self.input_size)
        return np.fromiter(map(self, rows), np.int64, len(rows)).reshape(embeddings.shape[:-1])


class _Graft:
    """Only appends to the model's lists, so that `_pruned` can undo it."""

    def __init__(self, model: Any) -> None:
        self._model, self._graph = model, model.subgraphs[0]

    def add(self, embedding: int, branch: Branch) -> None:
        logit = int(self._graph.outputs[0])
        units = self._convolve(embedding, branch.weights, branch.biases, LOWEST, "RELU")
        minus = -np.ones((1, len(branch.biases)))
        penalty = self._convolve(units, minus, -LOWEST * minus.sum(axis=1), HIGHEST, "NONE")
        score = self._tensor([1, 1, 1, 1], [_STEP])
        self._layer("ADD", [logit, penalty], score, schema.AddOptionsT())
        _set_output(self._model, score)

    def _convolve(self, source: int, weights: Floats, biases: Floats, zero: int, then: str) -> int:
        """`weights` and `biases` give steps of a score from the source's int8 values."""
        given = self._graph.tensors[source].quantization
        steps = np.maximum(np.abs(weights).max(axis=1), 1e-4) / HIGHEST
        kernel = np.rint(weights / steps[:, None]).astype(np.int8)
        # The kernels take the zero point off their input.
        bias = np.rint((biases + given.zeroPoint[0] * weights.sum(axis=1)) / steps).astype("<i4")
        count, width = kernel.shape
        scales = np.float32(steps * _STEP / given.scale[0])
        inputs = [
            source,
            self._tensor([count, 1, 1, width], scales, data=kernel),
            self._tensor([count], scales * given.scale[0], data=bias),
        ]
        activation = getattr(schema.ActivationFunctionType, then)
        options = schema.Conv2DOptionsT(schema.Padding.VALID, 1, 1, activation)
        output = self._tensor([1, 1, 1, count], [_STEP], zero)
        self._layer("CONV_2D", inputs, output, options)
        return output

    def _layer(self, operator: str, inputs: list[int], output: int, options: Any) -> None:
        codes, code = self._model.operatorCodes, getattr(schema.BuiltinOperator, operator)
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self._graph.operators.append(schema.OperatorT(len(codes), inputs, [output], kind, options))
        int8_version = {"CONV_2D": 3, "ADD": 2}[operator]
        codes.append(schema.OperatorCodeT(code, version=int8_version, builtinCode=code))

    def _tensor(self, shape: list[int], scales: Any, zero: int = 0, data: Any = None) -> int:
        tensors, buffers = self._graph.tensors, self._model.buffers
        wide = data is not None and data.itemsize > 1
        tensors.append(
            schema.TensorT(
                shape,
                schema.TensorType.INT32 if wide else schema.TensorType.INT8,
                len(buffers),
                b"%b %d" % (_MARK, len(tensors)),
                schema.QuantizationParametersT(
                    scale=np.float32(scales), zeroPoint=[zero] * len(scales)
                ),
            )
        )
        buffers.append(schema.BufferT(None if data is None else data.ravel().view(np.uint8)))
        return len(tensors) - 1


def _pruned(model: Any) -> Any:
    graph = model.subgraphs[0]
    marked = [(tensor.name or b"").startswith(_MARK) for tensor in graph.tensors]
    if layers := sum(marked[operator.outputs[0]] for operator in graph.operators):
        _set_output(model, int(graph.operators[-1].inputs[0]))
        del graph.operators[-layers:], model.operatorCodes[-layers:]
        del graph.tensors[-sum(marked) :], model.buffers[-sum(marked) :]
    return model


def _set_output(model: Any, tensor: int) -> None:
    model.subgraphs[0].outputs = [tensor]
    for signature in model.signatureDefs or ():
        signature.outputs[0].tensorIndex = tensor


def _packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
