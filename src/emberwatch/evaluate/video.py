"""The paper's kind of test film as a real video. It is lossless, so it scores as its parts do."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import av
import numpy as np

from emberwatch.corpus.manifest import LABELS, Item
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.events import Report
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import CAMERA_HEIGHT, CAMERA_WIDTH, as_camera
from emberwatch.detect.sensors import Ear
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.evaluate.material import (
    PAPER_SECTIONS,
    SECTION_S,
    SLIDE_S,
    Material,
    Section,
    paper_order,
)
from emberwatch.evaluate.playback import Playback, Reel
from emberwatch.evaluate.scoring import listen, score_still
from emberwatch.media.pictures import read_picture
from emberwatch.tables import as_text

TWICE = (18, 19, 23, 24)  # As in the paper's film, four sections run twice as long: an hour in all.


@dataclass(frozen=True, slots=True)
class Part:
    section: Section
    slides: list[Item]
    rounds: int

    @property
    def seconds(self) -> int:
        return self.rounds * SECTION_S


def plan(
    material: Material, each: int = PAPER_SECTIONS, *, graded: bool = True, hour: bool = True
) -> list[Part]:
    """The first sections of the evaluation's slideshow, `each` of either label."""
    return [
        Part(
            section,
            material.graded_slides(section)
            if graded
            else material.slides(section.fire, section.index),
            2 if hour and each == PAPER_SECTIONS and number in TWICE else 1,
        )
        for number, section in enumerate(paper_order(material.sections(each, each), each))
    ]


def write_video(material: Material, parts: Sequence[Part], path: Path) -> None:
    with av.open(str(path), "w", format="matroska") as container:
        video = container.add_stream("libx264", 1, {"qp": "0", "g": str(SLIDE_S), "preset": "fast"})
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = CAMERA_WIDTH, CAMERA_HEIGHT, "gray"
        codec.color_range = av.video.reformatter.ColorRange.JPEG
        audio = container.add_stream("flac", SAMPLE_RATE, layout="mono", format="s16")
        for number, (item, samples) in enumerate(_slides(material, parts)):
            grey = np.array(as_camera(read_picture(item.path)))
            for second, chunk in enumerate(np.split(samples, SLIDE_S), number * SLIDE_S):
                frame = av.VideoFrame.from_ndarray(grey, "gray")
                sound = av.AudioFrame.from_ndarray(chunk[None], "s16", "mono")
                frame.pts, sound.pts, sound.rate = second, second * SAMPLE_RATE, SAMPLE_RATE
                container.mux([*video.encode(frame), *audio.encode(sound)])
        container.mux([*video.encode(None), *audio.encode(None)])


def write_labels(parts: Sequence[Part], path: Path) -> None:
    """In the form that `replay --sections` reads."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["start_s", "end_s", "label", "level", "sound", "added", "pictures"])
        for part, end in zip(parts, accumulate(part.seconds for part in parts), strict=True):
            section, label = part.section, LABELS[part.section.fire]
            files = section.item.file, section.added.file, " ".join(s.file for s in part.slides)
            writer.writerow([end - part.seconds, end, label, section.noise, *map(as_text, files)])


def expected(bundle: Bundle, material: Material, parts: Sequence[Part]) -> list[Report]:
    """What the evaluation makes of these parts, played as one source."""
    steps = listen(Ear(bundle), bundle, (sound for _, sound in _slides(material, parts)))
    stills = [score_still(bundle, item) for part in parts for item in part.slides * part.rounds]
    reel = Reel(bundle.settings.features, steps, stills, SLIDE_S)
    return [event for event in Playback(reel, bundle.rule()).events() if isinstance(event, Report)]


def _slides(material: Material, parts: Sequence[Part]) -> Iterator[tuple[Item, Samples]]:
    for part in parts:
        sounds = np.split(material.sound(part.section), len(part.slides))
        yield from list(zip(part.slides, sounds, strict=True)) * part.rounds
