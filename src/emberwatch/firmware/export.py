"""Writes a bundle as a C library: the files of `library/`, with its templates filled in."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from emberwatch.detect import frames
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import FINE, Features
from emberwatch.detect.scores import SENSORS
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.firmware import cmsis, loop
from emberwatch.firmware.plan import Plan
from emberwatch.firmware.spectrum import Spectrum
from emberwatch.output import claim_folder

TEMPLATES = Path(__file__).parent / "library"


def export(bundle: Bundle, folder: Path, cmsis_folders: Sequence[Path] = ()) -> None:
    """`folder` must be new or empty. CMSIS is downloaded unless `cmsis_folders` hold it."""
    files = generate(bundle)
    own_code = [text for name, text in files.items() if name.startswith("src/")]
    for name, text in cmsis.files_needed(own_code, cmsis_folders).items():
        files[f"src/cmsis/{name}"] = text
    claim_folder(folder)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def generate(bundle: Bundle) -> dict[str, str]:
    """Our own files, by their paths in the library."""
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters |= {"number": _number, "array": _array}
    context = loop.context(bundle) | {
        "version": version("emberwatch"),
        "sample_rate": SAMPLE_RATE,
        "fine": FINE,
        "spectrum": Spectrum(Features(bundle.settings.features)),
        "plans": {sensor: Plan.of(bundle, sensor) for sensor in SENSORS},
        "rows": _repeating_edges(frames.CAMERA_HEIGHT),
        "columns": _repeating_edges(frames.CAMERA_WIDTH),
    }
    return {
        name.removesuffix(".jinja"): (
            jinja.get_template(name).render(context)
            if name.endswith(".jinja")
            else (TEMPLATES / name).read_text("utf-8")
        )
        for name in jinja.list_templates()
        if not name.startswith("parts/")
    }


def _repeating_edges(length: int) -> list[int]:
    """The edges of the resizing boxes, up to where their pattern repeats."""
    boxes = frames.SIDE // math.gcd(length, frames.SIDE)
    return [int(edge) for edge in frames.box_edges(length, frames.SIDE)[: boxes + 1]]


def _number(value: Any) -> str:
    return f"{np.float32(value)!s}f" if isinstance(value, float | np.floating) else str(value)


def _array(values: Iterable[Any]) -> str:
    words = [_number(value) for value in np.asarray(values).tolist()]
    width = 96 // (max(map(len, words)) + 2)
    lines = (", ".join(words[i : i + width]) for i in range(0, len(words), width))
    return "{\n" + textwrap.indent(",\n".join(lines), "    ") + "\n}"
