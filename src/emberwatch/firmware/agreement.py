"""Gives the emulated device and the host the same input, and compares all that they compute."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Features, Samples
from emberwatch.detect.frames import Frame, View, as_camera, as_tensor
from emberwatch.detect.network import Network
from emberwatch.detect.scores import Sensor
from emberwatch.firmware.plan import Plan
from emberwatch.firmware.toolchain import HARNESS, Build

# Samples pushed at once, for one recording after another. The first is a usual DMA buffer.
CHUNKS = (256, 37, 100_000, 1001)
TOLERANCE: dict[Sensor, int] = {"sound": 1, "picture": 0}  # In int8 steps of the network's input.


@dataclass(frozen=True)
class Meter:
    instructions: int
    stack: int

    @classmethod
    def read(cls, line: str) -> "Meter":
        return cls(*map(int, line.split()[1:]))


@dataclass(frozen=True)
class Trial:
    """One window or frame on the device."""

    intake: Meter  # Pushing one step of sound, or resizing.
    score: Meter
    layers: list[Meter]
    input_error: int  # The most that the network's input differs from the host's.
    mismatch: str | None

    @property
    def instructions(self) -> int:
        return self.intake.instructions + self.score.instructions


def hear(build: Build, bundle: Bundle, recordings: Sequence[Samples]) -> list[Trial]:
    """A trial for every window of every recording."""
    settings = bundle.settings.features
    features, step, window = Features(settings), settings.step_samples, settings.window_samples
    given, expected = [], []
    for samples, chunk in zip(recordings, cycle(CHUNKS)):
        steps = len(samples) // step
        given += [np.array([steps, chunk], "<u4").tobytes(), samples[: steps * step].tobytes()]
        starts = range(0, len(samples) - window + 1, step)
        expected += [features(samples[start : start + window]) for start in starts]
    return list(_compare(build, bundle, "sound", b"".join(given), expected))


def see(build: Build, bundle: Bundle, frames: Sequence[Frame]) -> list[Trial]:
    given = b"".join(as_camera(frame).tobytes() for frame in frames)
    expected = [as_tensor(View.of(frame).pixels) for frame in frames]
    return list(_compare(build, bundle, "picture", given, expected))


def _compare(
    build: Build, bundle: Bundle, sensor: Sensor, given: bytes, expected: list[NDArray[np.int8]]
) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, sensor).write_bytes(given)
        lines = build.run([HARNESS / "scores.c"], Path(scratch)).splitlines()
        results = io.BytesIO(Path(scratch, "results").read_bytes())
    meters = map(Meter.read, lines)
    plan = Plan.of(bundle, sensor)
    for host_input in expected:
        (score,) = np.frombuffer(results.read(1), np.int8)
        tensor = np.frombuffer(results.read(host_input.size), np.int8)
        outputs = [results.read(call.layer.output.size) for call in plan.calls]
        error = int(np.abs(tensor.astype(int) - host_input.ravel()).max())
        mismatch = _first_difference(plan, tensor, outputs, int(score))
        if error > TOLERANCE[sensor]:
            mismatch = f"the network's input is {error} steps from the host's"
        intake, scoring, *layers = (next(meters) for _ in range(2 + len(plan.calls)))
        yield Trial(intake, scoring, layers, error, mismatch)


def _first_difference(
    plan: Plan, tensor: NDArray[np.int8], outputs: list[bytes], score: int
) -> str | None:
    """Every layer is compared, since one int8 score can hide a wrong one."""
    host = Interpreter(
        model_content=plan.model,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    host.allocate_tensors()
    host.tensor(plan.graph.input.index)().reshape(-1)[:] = tensor
    host.invoke()
    for number, (call, output) in enumerate(zip(plan.calls, outputs, strict=True), 1):
        if output != host.get_tensor(call.layer.output.index).tobytes():
            return f"layer {number} ({call.layer.operator}) differs from the host's"
    return None if score == Network(plan.model)(tensor) else "the score differs from the host's"
