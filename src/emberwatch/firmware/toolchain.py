"""Builds an exported library with arm-none-eabi-gcc, and runs programs on it in QEMU."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from emberwatch.errors import EmberwatchError
from emberwatch.firmware.cmsis import cache_folder

Core = Literal["m4", "m7"]

HARNESS = Path(__file__).parent / "harness"
GCC, SIZE, QEMU = "arm-none-eabi-gcc", "arm-none-eabi-size", "qemu-system-arm"
PACKAGES = {GCC: "gcc-arm-none-eabi libnewlib-arm-none-eabi", QEMU: "qemu-system-arm"}
BOARDS: dict[Core, str] = {"m4": "mps2-an386", "m7": "mps2-an500"}
FLOATING_POINT: dict[Core, str] = {"m4": "fpv4-sp-d16", "m7": "fpv5-d16"}
OPTIONS = ("-mthumb", "-mfloat-abi=hard", "-O2", "-ffunction-sections", "-fdata-sections")
TIME_LIMIT_S = 900


@dataclass(frozen=True)
class Size:
    flash: int
    ram: int


def require_programs() -> None:
    if missing := [program for program in PACKAGES if not shutil.which(program)]:
        raise EmberwatchError(
            f"{' and '.join(missing)} not found: on Debian or Ubuntu, run "
            f"sudo apt install {' '.join(PACKAGES[program] for program in missing)}"
        )


class Build:
    """A library compiled for one core. Objects are cached by all that goes into them."""

    def __init__(self, library: Path, core: Core) -> None:
        require_programs()
        self.core = core
        self._source = (library / "src").resolve()
        self._gcc = [GCC, f"-mcpu=cortex-{core}", f"-mfpu={FLOATING_POINT[core]}", *OPTIONS]
        self._compiler = _run([GCC, "--version"]) + " ".join(self._gcc)
        if not Path(_run([*self._gcc, "-print-file-name=rdimon.specs"]).strip()).is_file():
            raise EmberwatchError(f"{GCC} lacks newlib: run sudo apt install {PACKAGES[GCC]}")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self._objects = list(pool.map(self._compile, sorted(self._source.rglob("*.c"))))

    def size(self, symbols: Iterable[str]) -> Size:
        """Of all that a program must link to use `symbols`, the C library's part but no board's."""
        with tempfile.TemporaryDirectory() as scratch:
            kept = [f"-Wl,--require-defined={symbol}" for symbol in symbols]
            no_board = "-Wl,--unresolved-symbols=ignore-all"
            program = self._link(Path(scratch), ["-Wl,--entry=0", no_board, *kept])
            text, data, bss = map(int, _run([SIZE, program]).splitlines()[1].split()[:3])
        return Size(text + data, data + bss)

    def run(self, sources: Sequence[Path], folder: Path) -> str:
        """Runs a program whose files are those in `folder`, and returns what it printed."""
        objects = [self._compile(source) for source in (*sources, HARNESS / "mps2.c")]
        program = self._link(folder, ["--specs=rdimon.specs", "-Wl,--entry=reset", *objects])
        machine = ["-machine", BOARDS[self.core], "-nodefaults", "-display", "none"]
        counting = ["-icount", "shift=7,align=off,sleep=off"]
        files = ["-semihosting-config", "enable=on,target=native"]
        return _run([QEMU, *machine, *counting, *files, "-kernel", program.name], folder)

    def _compile(self, source: Path) -> Path:
        arms = self._source / "cmsis"
        # Arm's files see none of the bundle's headers, so their objects serve every bundle.
        headers = {self._source / "emberwatch_build.h", *arms.glob("*.h")}
        if source.parent != arms:
            headers |= {*arms.glob("*.c")}  # The networks include some.
            headers |= {*self._source.glob("*.h"), *HARNESS.glob("*.h"), *source.parent.glob("*.h")}
        contents = sorted(hashlib.sha256(path.read_bytes()).digest() for path in {source, *headers})
        key = hashlib.sha256(self._compiler.encode() + b"".join(contents)).hexdigest()
        cached = cache_folder() / "objects" / f"{source.stem}-{key[:24]}.o"
        if not cached.exists():
            cached.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
                fresh = Path(scratch, cached.name)
                _run([*self._gcc, "-I", self._source, "-I", HARNESS, "-c", source, "-o", fresh])
                fresh.replace(cached)
        return cached

    def _link(self, folder: Path, arguments: Sequence[str | Path]) -> Path:
        program = folder / f"{self.core}.elf"
        layout: list[str | Path] = ["-nostartfiles", "-Wl,--gc-sections", "-T", HARNESS / "mps2.ld"]
        _run([*self._gcc, *layout, *arguments, *self._objects, "-o", program])
        return program


def _run(command: Sequence[str | Path], folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT_S,
        )
    except subprocess.TimeoutExpired as error:
        raise EmberwatchError(f"{command[0]} took more than {TIME_LIMIT_S} s") from error
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        telling = filter(re.compile("error|fatal|undefined|overflow").search, lines)
        raise EmberwatchError(f"{command[0]} failed: {next(telling, lines[-1])}")
    return done.stdout
