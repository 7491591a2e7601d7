"""A network as it was trained: gives its embeddings, and takes a site's branch."""

import math
from collections import defaultdict
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from emberwatch.adapt.branch import Branch, Embeddings
from emberwatch.adapt.grafting import Graft, pruned
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.network import Network
from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError


class Head:
    def __init__(self, bundle: Bundle, sensor: Sensor, shallow: bool = False) -> None:
        """A `shallow` embedding is only the last layer's input, as in examples of format 1."""
        self._given = bundle.model(sensor)
        model = self._trained()
        graph = model.subgraphs[0]
        last, logit = graph.operators[-1], int(graph.outputs[0])
        ending = int(last.inputs[0])
        if not isinstance(last.builtinOptions, schema.Conv2DOptionsT) or _area(graph, ending) != 1:
            raise EmberwatchError(
                f"{bundle.name}: {sensor}.tflite cannot be adapted: it ends in no 1×1 CONV_2D"
            )
        self.weights = b"".join(bytes(b.data) for b in model.buffers if b.data is not None)
        self._taps = [ending] if shallow else _taps(graph) or [ending]
        graph.outputs = [Graft(model, self._taps).embedding, logit]
        self.width = int(graph.tensors[graph.outputs[0]].shape[-1])
        # Ten times as fast as the kernels that match the device, and about a step from them.
        self._interpreter = Interpreter(
            model_content=packed(model),
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        self._interpreter.allocate_tensors()
        self._input, *self._outputs = map(self._interpreter.tensor, [*graph.inputs, *graph.outputs])

    def embed(self, tensor: NDArray[np.int8]) -> Embeddings:
        self._input().reshape(tensor.shape)[:] = tensor
        self._interpreter.invoke()
        return np.concatenate([output() for output in self._outputs], axis=None)

    def scored(self, endings: NDArray[Any]) -> Embeddings:
        """Shallow embeddings, from the last layer's inputs alone."""
        model = self._trained()
        graph = model.subgraphs[0]
        graph.operators, graph.inputs, model.signatureDefs = graph.operators[-1:], self._taps, None
        rows = np.rint(endings).astype(np.int8)
        scores = np.apply_along_axis(Network(packed(model)), -1, rows)
        return np.concatenate([rows, scores[..., None].astype(np.int8)], axis=-1)

    def grafted(self, branch: Branch | None) -> bytes:
        model = self._trained()
        if branch:
            Graft(model, self._taps).lower(branch.weights, branch.bias, branch.step)
        return packed(model)

    def _trained(self) -> Any:
        return pruned(schema.ModelT.InitFromPackedBuf(self._given))


def _taps(graph: Any) -> list[int]:
    """At each resolution, the first and the last of the narrowest layers: they are cheap to pool.

    The layers after the network's own pooling know little but the score, and add only noise.
    Stored examples hold these layers' means, so another choice needs another format.
    """
    stages = defaultdict(list)
    for layer in graph.operators:
        stages[_area(graph, layer.outputs[0])].append(int(layer.outputs[0]))
    largest = math.prod(graph.tensors[graph.inputs[0]].shape)
    taps = set()
    for area, tensors in stages.items():
        widths = {tensor: graph.tensors[tensor].shape[-1] for tensor in tensors}
        if area > 1 and area * min(widths.values()) <= largest:
            taps |= {min(order, key=widths.__getitem__) for order in (tensors, tensors[::-1])}
    return sorted(taps)


def _area(graph: Any, tensor: int) -> int:
    return int(math.prod(graph.tensors[tensor].shape[:-1]))


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
