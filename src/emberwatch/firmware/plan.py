"""Lays a network out in one arena, where tensors that never live together share memory."""

from dataclasses import dataclass

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError
from emberwatch.firmware.graph import Graph, Tensor
from emberwatch.firmware.kernels import Call, choose

ALIGNMENT = 4


@dataclass(eq=False)
class Block:
    size: int
    first: int  # The calls from `first` to `last` need it.
    last: int
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + -(-self.size // ALIGNMENT) * ALIGNMENT


class Plan:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self.graph = Graph.read(model)
        self.calls: list[Call] = []
        self.blocks: dict[Tensor | Call, Block] = {}  # A call's own block is its scratch space.
        self.blocks[self.graph.input] = Block(self.graph.input.size, 0, 0)
        for layer in self.graph.layers:
            if layer.operator == "RESHAPE":  # The same bytes under another name.
                self.blocks[layer.output] = self.blocks[layer.inputs[0]]
                continue
            now, call = len(self.calls), choose(layer)
            self.calls.append(call)
            for source in layer.inputs:
                self.blocks[source].last = now
            self.blocks[layer.output] = Block(layer.output.size, now, now)
            self.blocks[call] = Block(call.scratch_bytes, now, now)
        self.blocks[self.graph.output].last = len(self.calls)
        self._distinct = list(dict.fromkeys(self.blocks.values()))
        self.arena_bytes = _place(self._distinct)

    @classmethod
    def of(cls, bundle: Bundle, sensor: Sensor) -> "Plan":
        try:
            return cls(bundle.model(sensor))
        except EmberwatchError as error:
            raise EmberwatchError(f"{bundle.name}: {sensor}.tflite: {error}") from error

    def live_bytes(self, call: Call) -> int:
        now = self.blocks[call].first
        return sum(block.size for block in self._distinct if block.first <= now <= block.last)


def _place(blocks: list[Block]) -> int:
    """The largest first, each in the lowest gap that holds it. Returns the arena's size."""
    placed: list[Block] = []
    for block in sorted(blocks, key=lambda block: -block.size):
        for other in sorted(placed, key=lambda other: other.offset):
            together = other.first <= block.last and block.first <= other.last
            if together and other.offset < block.end and block.offset < other.end:
                block.offset = other.end
        placed.append(block)
    return max(block.end for block in blocks)
