"""Turns what was found into files fit for a corpus."""

import math
import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from emberwatch.corpus.files import as_wav
from emberwatch.corpus.groups import Member, digest_of
from emberwatch.corpus.layouts.found import SHORTEST_S, Found
from emberwatch.corpus.likeness import sound_marks
from emberwatch.corpus.manifest import Item
from emberwatch.corpus.reading import read_item
from emberwatch.detect.features import Samples
from emberwatch.detect.health import sound_symptom
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.errors import EmberwatchError
from emberwatch.media.sound import stream_sound

PIECE_S = 300  # Training holds a file whole, so a longer stretch is cut.
OVERRUN_S = 1  # A region may end this far beyond its recording.


def stage(folder: Path, parts: Sequence[Found]) -> Iterator[Member]:
    """Copies the parts of one file into `folder`: a picture as it is, sound as 16 kHz WAV."""
    first = parts[0]
    if first.sensor == "picture":
        for member in read_item(_item(first, first.path)):
            copy = _write(folder, first, first.path.read_bytes(), first.path.suffix.lower())
            yield replace(member, item=_item(first, copy), family=first.family)
        return
    for part, samples in _pieces(parts):
        if len(samples) < SHORTEST_S * SAMPLE_RATE:
            if part.stretch_s:  # The recording ends just after the region starts.
                continue
            raise EmberwatchError(f"{part.path}: shorter than {SHORTEST_S} s")
        if part.fire and sound_symptom(samples):
            raise EmberwatchError(f"{part.path}: labelled fire where it is silent")
        yield Member(
            _item(part, _write(folder, part, as_wav(samples), ".wav")),
            digest_of(samples.tobytes()),
            sound_marks(samples),
            len(samples) / SAMPLE_RATE,
            part.family or str(part.path),
        )


def _pieces(parts: Sequence[Found]) -> Iterator[tuple[Found, Samples]]:
    """In one pass, holding little more than a piece of each stretch that is under way."""
    waiting = sorted(parts, key=_bounds, reverse=True)
    started: list[tuple[Found, list[Samples]]] = []
    at, size = 0, PIECE_S * SAMPLE_RATE
    for block in stream_sound(parts[0].path):
        while waiting and _bounds(waiting[-1])[0] < at + len(block):
            started.append((waiting.pop(), []))
        for part, held in started:
            start, end = _bounds(part)
            held.append(block[max(start - at, 0) : end - at])
            if sum(map(len, held)) > size * 1.1:  # So that the last piece is no scrap.
                samples = np.concatenate(held)
                yield part, samples[:size]
                held[:] = [samples[size:]]
            if end <= at + len(block):
                yield part, np.concatenate(held)
        at += len(block)
        started = [(part, held) for part, held in started if _bounds(part)[1] > at]
    for part in [*waiting, *(part for part, _ in started)]:
        if part.stretch_s and part.stretch_s[1] > at / SAMPLE_RATE + OVERRUN_S:
            raise EmberwatchError(
                f"{part.path}: {at / SAMPLE_RATE:.1f} s long, but a label ends at "
                f"{part.stretch_s[1]:g} s: is the label track another recording's?"
            )
    yield from ((part, np.concatenate(held)) for part, held in started)


def _bounds(part: Found) -> tuple[int, int]:
    start_s, end_s = part.stretch_s or (0, 10**9)
    return int(start_s * SAMPLE_RATE), math.ceil(end_s * SAMPLE_RATE)


def _write(folder: Path, found: Found, data: bytes, suffix: str) -> Path:
    """A copy of a private file stays private."""
    descriptor, name = tempfile.mkstemp(suffix, dir=folder)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
    Path(name).chmod(found.path.stat().st_mode & 0o044 | stat.S_IRUSR | stat.S_IWUSR)
    return Path(name)


def _item(found: Found, path: Path) -> Item:
    stretch = " from {:g} to {:g} s".format(*found.stretch_s) if found.stretch_s else ""
    return Item(
        found.sensor,
        path,
        str(found.path),  # Until it has its place.
        found.fire,
        found.kind,
        "",
        "train",
        found.flame_area,
        found.dataset,
        found.licence,
        found.source + stretch,
        found.credit,
    )
