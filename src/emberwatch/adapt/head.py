"""The end of a network, where a site's branch is grafted on.

    embedding ─ last layer ─────────────────────── ADD ─ score
              └ 1×1 CONV_2D, ReLU ─ its negative ──┘

The branch can only lower a score, and leaves it as it was wherever its ReLU gives 0.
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

_MARK = b"site branch"  # Begins the name of each of the branch's tensors.
_STEP = 1 / STEPS_PER_LOGIT


@dataclass(frozen=True, eq=False)
class Branch:
    """Takes max(0, weights · embedding + bias) off the score, in int8 steps of both."""

    weights: Floats
    bias: float

    def before_relu(self, embeddings: Embeddings) -> Floats:
        return np.asarray(np.einsum("...i,i", embeddings, self.weights) + self.bias)

    def stronger(self, by: int) -> "Branch":
        return Branch(self.weights, self.bias + by)


class Head:
    """One of a bundle's networks as it was trained: any earlier branch is taken off."""

    def __init__(self, bundle: Bundle, sensor: Sensor) -> None:
        self._model = _pruned(schema.ModelT.InitFromPackedBuf(bundle.model(sensor)))
        graph = self._model.subgraphs[0]
        last = graph.operators[-1]
        self._embedding = int(last.inputs[0])
        shape = graph.tensors[self._embedding].shape
        if not isinstance(last.builtinOptions, schema.Conv2DOptionsT) or np.prod(shape[:-1]) != 1:
            raise EmberwatchError(
                f"{bundle.name}: {sensor}.tflite cannot be adapted: it ends in no 1×1 CONV_2D"
            )
        self.width = int(shape[-1])
        self.weights = b"".join(bytes(b.data) for b in self._model.buffers if b.data is not None)
        self.original = packed(self._model)
        self._network = Network(self.original, keep_layers=True)

    def embed(self, tensor: NDArray[np.int8]) -> tuple[Embeddings, int]:
        """An input's embedding, and its score."""
        score = self._network(tensor)
        return self._network.layer(self._embedding), score

    def grafted(self, branch: Branch | None) -> bytes:
        if branch is None:
            return self.original
        model = deepcopy(self._model)
        _Graft(model).add(self._embedding, branch)
        return packed(model)


class Scorer(Network):
    """Runs a network's own layers from the embedding on, so its scores are bit-exact."""

    def __init__(self, model: bytes) -> None:
        root = schema.ModelT.InitFromPackedBuf(model)
        graph = root.subgraphs[0]
        graph.operators = graph.operators[-1 - _branch_layers(graph) :]
        graph.inputs, root.signatureDefs = graph.operators[0].inputs[:1], None
        super().__init__(packed(root))

    def each(self, embeddings: Embeddings) -> Scores:
        rows = embeddings.reshape(-1, self.input_size)
        return np.fromiter(map(self, rows), np.int64, len(rows)).reshape(embeddings.shape[:-1])


class _Graft:
    """Only appends to the model's lists, so that `_pruned` can undo it."""

    def __init__(self, model: Any) -> None:
        self._model, self._graph = model, model.subgraphs[0]

    def add(self, embedding: int, branch: Branch) -> None:
        logit = int(self._graph.outputs[0])
        penalty = self._convolve(embedding, branch.weights, branch.bias, LOWEST, "RELU")
        negative = self._convolve(penalty, -np.ones(1), LOWEST, HIGHEST, "NONE")
        score = self._tensor([1, 1, 1, 1], _STEP)
        self._layer("ADD", [logit, negative], score, schema.AddOptionsT())
        _set_output(self._model, score)

    def _convolve(self, source: int, weights: Floats, bias: float, zero: int, then: str) -> int:
        """`weights` and `bias` give steps of a score from the source's int8 values."""
        given = self._graph.tensors[source].quantization
        step = max(np.abs(weights).max(), 1e-4) / HIGHEST
        bias += given.zeroPoint[0] * weights.sum()  # The kernels take the zero point off.
        scale = float(np.float32(step * _STEP / given.scale[0]))
        inputs = [
            source,
            self._tensor([1, 1, 1, len(weights)], scale, 0, np.rint(weights / step).astype("i1")),
            self._tensor([1], scale * given.scale[0], 0, np.rint([bias / step]).astype("<i4")),
        ]
        activation = getattr(schema.ActivationFunctionType, then)
        options = schema.Conv2DOptionsT(schema.Padding.VALID, 1, 1, activation)
        output = self._tensor([1, 1, 1, 1], _STEP, zero)
        self._layer("CONV_2D", inputs, output, options)
        return output

    def _layer(self, operator: str, inputs: list[int], output: int, options: Any) -> None:
        codes, code = self._model.operatorCodes, getattr(schema.BuiltinOperator, operator)
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self._graph.operators.append(schema.OperatorT(len(codes), inputs, [output], kind, options))
        int8_version = {"CONV_2D": 3, "ADD": 2}[operator]
        codes.append(schema.OperatorCodeT(code, version=int8_version, builtinCode=code))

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


def _branch_layers(graph: Any) -> int:
    return sum(_is_marked(graph.tensors[operator.outputs[0]]) for operator in graph.operators)


def _is_marked(tensor: Any) -> bool:
    return bool(tensor.name and tensor.name.startswith(_MARK))


def _pruned(model: Any) -> Any:
    graph = model.subgraphs[0]
    if layers := _branch_layers(graph):
        _set_output(model, int(graph.operators[-1].inputs[0]))
        tensors = sum(map(_is_marked, graph.tensors))
        del graph.operators[-layers:], model.operatorCodes[-layers:]
        del graph.tensors[-tensors:], model.buffers[-tensors:]
    return model


def _set_output(model: Any, tensor: int) -> None:
    model.subgraphs[0].outputs = [tensor]
    for signature in model.signatureDefs or ():
        signature.outputs[0].tensorIndex = tensor


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
