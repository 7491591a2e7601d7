"""What a bundle's node costs on each core, and whether the core agrees with the host."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import CAMERA_HEIGHT, CAMERA_WIDTH, Frame
from emberwatch.detect.scores import Sensor
from emberwatch.firmware.agreement import Meter, Trial, hear, see
from emberwatch.firmware.export import export
from emberwatch.firmware.plan import Plan
from emberwatch.firmware.toolchain import BOARDS, HARNESS, Build, Core, require_programs

FUNCTIONS: dict[Sensor, tuple[str, ...]] = {
    "sound": ("reset", "push", "ready", "score"),
    "picture": ("resize", "score"),
}
# On the paper's board, the first is the M4's image and the second the M7's.
TASKS: dict[Sensor, tuple[str, ...]] = {
    "sound": ("listener_start", "listener_run"),
    "picture": ("looker_run", "sender_start", "sender_run"),
}
FRAME_BYTES = CAMERA_WIDTH * CAMERA_HEIGHT  # The board holds it, but a node needs it to look.


@dataclass(frozen=True)
class Part:
    name: str
    instructions: int  # For one score.
    flash_bytes: int
    ram_bytes: int


@dataclass(frozen=True)
class LayerCost(Part):
    """Its flash is its constants. Its RAM is how much of the arena is in use while it runs."""

    shape: tuple[int, ...]
    multiplies: int


@dataclass(frozen=True)
class Cost:
    """One sensor's tasks on one core."""

    instructions: int  # For one second of sound, or one look.
    parts: list[Part]  # They add up to the whole.
    layers: list[LayerCost]
    inputs_checked: int
    input_error: int
    mismatches: list[str]

    @property
    def flash_bytes(self) -> int:
        return sum(part.flash_bytes for part in self.parts)

    @property
    def ram_bytes(self) -> int:
        return sum(part.ram_bytes for part in self.parts)


Profile = dict[Core, dict[Sensor, Cost]]


def profile(
    bundle: Bundle,
    recordings: Sequence[Samples] = (),
    frames: Sequence[Frame] = (),
    cmsis_folders: Sequence[Path] = (),
    cores: Sequence[Core] = tuple(BOARDS),
) -> Profile:
    """Counts on generated input, so that figures repeat; checks that and the given input too."""
    require_programs()
    settings = bundle.settings.features
    length = settings.window_samples + settings.step_samples
    recordings = [*generated_sound(length), *(np.resize(r, length) for r in recordings)]
    frames = [generated_frame(), *frames]
    result: Profile = {}
    with tempfile.TemporaryDirectory() as library:
        export(bundle, Path(library), cmsis_folders)
        for core in cores:
            build = Build(Path(library), core)
            heard, seen = hear(build, bundle, recordings), see(build, bundle, frames)
            tasks = _meter_tasks(build, recordings[0], frames[0])
            result[core] = {
                # The second window, as the first step after a reset may hold fewer frames.
                "sound": _cost(build, bundle, "sound", heard, heard[1], tasks["sound"]),
                "picture": _cost(build, bundle, "picture", seen, seen[0], tasks["picture"]),
            }
    return result


def generated_sound(length: int) -> list[Samples]:
    """Crackles over a hiss; then noise that swells from silence until it clips."""
    random = np.random.default_rng(0)
    crackles = np.repeat(random.lognormal(6, 1, length // 100), 100)
    swell = np.geomspace(0.02, 60_000, length)
    noises = (random.standard_normal(length) * loudness for loudness in (crackles, swell))
    return [noise.clip(-32768, 32767).astype(np.int16) for noise in noises]


def generated_frame() -> Frame:
    """Noisy patches, from black to white."""
    y, x = np.mgrid[:CAMERA_HEIGHT, :CAMERA_WIDTH]
    grey = np.random.default_rng(0).normal(128 + 160 * np.sin(x / 23) * np.cos(y / 31), 20)
    return np.asarray(grey.clip(0, 255), np.uint8)


def _meter_tasks(build: Build, samples: Samples, frame: Frame) -> dict[Sensor, list[Meter]]:
    with tempfile.TemporaryDirectory() as scratch:
        samples.tofile(Path(scratch, "sound"))
        frame.tofile(Path(scratch, "picture"))
        lines = build.run([HARNESS / "loop.c"], Path(scratch)).splitlines()
    looker, listener, sender = map(Meter.read, lines)
    return {"sound": [listener], "picture": [looker, sender]}


def _cost(
    build: Build, bundle: Bundle, sensor: Sensor, trials: list[Trial], on: Trial, tasks: list[Meter]
) -> Cost:
    """`tasks` had the input of the first trial, so the rest of their work is the loop's."""
    plan = Plan.of(bundle, sensor)
    layers = [
        LayerCost(
            call.layer.operator,
            meter.instructions,
            call.constant_bytes,
            plan.live_bytes(call),
            call.layer.output.shape[1:],
            call.multiplies,
        )
        for call, meter in zip(plan.calls, on.layers, strict=True)
    ]
    whole = build.size(f"emberwatch_{name}" for name in TASKS[sensor])
    scoring = build.size(f"emberwatch_{sensor}_{name}" for name in FUNCTIONS[sensor])
    network = build.size([f"emberwatch_{sensor}_network"])
    in_loop = sum(task.instructions for task in tasks) - trials[0].instructions
    total = on.instructions + in_loop
    in_network = sum(layer.instructions for layer in layers)
    is_sound = sensor == "sound"
    parts = [
        Part(
            "features" if is_sound else "resizing",
            on.instructions - in_network,
            scoring.flash - network.flash,
            scoring.ram - network.ram + (0 if is_sound else FRAME_BYTES),
        ),
        Part("network", in_network, network.flash, network.ram),
        Part("loop", in_loop, whole.flash - scoring.flash, whole.ram - scoring.ram),
        Part("stack", 0, 0, sum(task.stack for task in tasks)),
    ]
    return Cost(
        round(total / bundle.settings.features.step_s) if is_sound else total,
        parts,
        layers,
        len(trials),
        max(trial.input_error for trial in trials),
        list(dict.fromkeys(trial.mismatch for trial in trials if trial.mismatch)),
    )
