"""Reads many files on all cores. One that cannot be read is named, and stops nothing."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from emberwatch.corpus.groups import Member, digest_of
from emberwatch.corpus.likeness import picture_marks, sound_marks
from emberwatch.corpus.manifest import Item
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.errors import EmberwatchError
from emberwatch.media.pictures import read_picture
from emberwatch.media.sound import read_sound

Job = TypeVar("Job")
Progress = Callable[[int, int], None]  # Files done, of how many.


def read_all(
    read: Callable[[Job], Iterable[Member]],
    jobs: Sequence[Job],
    problems: list[str],
    progress: Progress | None,
) -> list[Member]:
    def attempt(job: Job) -> tuple[list[Member], list[str]]:
        try:
            return list(read(job)), []
        except EmberwatchError as error:
            return [], [str(error)]

    members: list[Member] = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for done, (some, trouble) in enumerate(pool.map(attempt, jobs), 1):
            members += some
            problems += trouble
            if progress:
                progress(done, len(jobs))
    return members


def read_item(item: Item) -> Iterator[Member]:
    if item.sensor == "sound":
        samples = read_sound(item.path)
        seconds = len(samples) / SAMPLE_RATE
        yield Member(item, digest_of(samples.tobytes()), sound_marks(samples), seconds)
    else:
        frame = read_picture(item.path)
        yield Member(item, digest_of(b"%d " % len(frame) + frame.tobytes()), picture_marks(frame))
