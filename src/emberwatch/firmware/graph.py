"""Reads a TensorFlow Lite model as a list of layers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from emberwatch.errors import EmberwatchError

OPERATORS = (
    "ADD",
    "AVERAGE_POOL_2D",
    "CONCATENATION",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "MAX_POOL_2D",
    "RESHAPE",
)


@dataclass(frozen=True, eq=False)
class Tensor:
    index: int
    shape: tuple[int, ...]  # Batch, height, width, channels; shorter ones get leading ones.
    scales: NDArray[np.float32]
    zero: int
    constant: NDArray[Any] | None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def scale(self) -> float:
        return float(self.scales[0])


@dataclass(frozen=True, eq=False)
class Layer:
    operator: str
    inputs: tuple[Tensor, ...]  # Only those computed at run time.
    output: Tensor
    constants: tuple[Tensor, ...]  # A convolution's weights, then any bias.
    options: Any


@dataclass(frozen=True)
class Graph:
    input: Tensor
    output: Tensor
    layers: tuple[Layer, ...]

    @classmethod
    def read(cls, model: bytes) -> "Graph":
        root = schema.ModelT.InitFromPackedBuf(model, 0)
        graph = root.subgraphs[0]
        names = [_operator_name(root.operatorCodes[op.opcodeIndex]) for op in graph.operators]
        if unknown := sorted(set(names) - set(OPERATORS)):
            raise EmberwatchError(
                f"cannot export {', '.join(unknown)}: the operators are {', '.join(OPERATORS)}"
            )
        tensors = [_tensor(i, tensor, root.buffers) for i, tensor in enumerate(graph.tensors)]
        layers = []
        for name, op in zip(names, graph.operators, strict=True):
            given = [tensors[i] for i in op.inputs[: 1 if name == "RESHAPE" else None] if i >= 0]
            inputs = tuple(tensor for tensor in given if tensor.constant is None)
            constants = tuple(tensor for tensor in given if tensor.constant is not None)
            output = tensors[op.outputs[0]]
            if any(graph.tensors[t.index].type != schema.TensorType.INT8 for t in given[:2]):
                raise EmberwatchError(f"cannot export {name} of anything but int8")
            if name.endswith("CONV_2D") and inputs != (given[0],):
                raise EmberwatchError(f"cannot export {name} with computed weights")
            if constants and not name.endswith("CONV_2D"):
                raise EmberwatchError(f"cannot export {name} of a constant")
            if name != "RESHAPE" and math.prod(output.shape[:-3]) != 1:
                raise EmberwatchError(f"cannot export {name} of a batch: {output.shape}")
            layers.append(Layer(name, inputs, output, constants, op.builtinOptions))
        return cls(tensors[graph.inputs[0]], tensors[graph.outputs[0]], tuple(layers))


def name_in(enumeration: type, value: int) -> str:
    return next((name for name, v in vars(enumeration).items() if v == value), str(value))


def _operator_name(code: Any) -> str:
    if code.customCode:
        return str(code.customCode.decode(errors="replace"))
    return name_in(schema.BuiltinOperator, max(code.builtinCode, code.deprecatedBuiltinCode))


def _tensor(index: int, tensor: Any, buffers: Any) -> Tensor:
    shape = tuple(map(int, () if tensor.shape is None else tensor.shape))
    data, quantisation = buffers[tensor.buffer].data, tensor.quantization
    quantised = quantisation is not None and quantisation.scale is not None
    kind = "i1" if tensor.type == schema.TensorType.INT8 else "<i4"
    return Tensor(
        index,
        (1,) * (4 - len(shape)) + shape,
        np.asarray(quantisation.scale if quantised else [], np.float32),
        int(quantisation.zeroPoint[0]) if quantised else 0,
        np.frombuffer(bytes(data), kind) if data is not None and len(data) else None,
    )
