"""Sound files to 16 kHz mono samples."""

from collections.abc import Generator, Iterator
from pathlib import Path

import av
import numpy as np

from emberwatch.detect.features import Samples
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.errors import EmberwatchError
from emberwatch.media.containers import (
    LONGEST_GAP_S,
    check_whole,
    is_last,
    open_container,
    origin_s,
    read_only,
    sound_track,
    unreadable,
)
from emberwatch.media.mono import RATES, Mono

SHORTEST_GAP_S = 0.25  # Less is codec delay, or jitter in the time stamps.


def read_sound(path: str | Path) -> Samples:
    """A whole file's sound."""
    return np.concatenate([np.zeros(0, np.int16), *stream_sound(path)])


def stream_sound(path: str | Path, notes: set[str] | None = None) -> Generator[Samples, None, None]:
    """A file's sound, about a second at a time. Gaps are silence, so it keeps time with video.

    A file that is cut short or damaged gives what it has, and then raises.
    """
    with open_container(path) as container:
        if (track := sound_track(container)) is None:
            raise unreadable(path, "has no sound that can be decoded")
        read_only(container, track)
        mono, bad_packets, seconds = Mono(notes), 0, 0.0
        due_s = origin_s(container)  # The time stamp that the next frame should have.
        for packet in container.demux(track):
            try:
                frames = packet.decode() if packet.size or is_last(packet) else []
            except av.FFmpegError:
                bad_packets += 1
                continue
            for frame in frames:
                if (rate := frame.sample_rate) not in RATES:
                    raise EmberwatchError(
                        f"{path}: sampled at {rate} Hz, outside {RATES[0]} to {RATES[-1]} Hz"
                    )
                stamp_s, length_s = frame.time, frame.samples / rate
                gap_s = 0 if stamp_s is None else stamp_s - due_s
                if abs(gap_s) > SHORTEST_GAP_S:
                    due_s += gap_s
                    if 0 < gap_s <= LONGEST_GAP_S:
                        seconds += gap_s
                        yield from mono.flush()
                        yield from _silence(round(gap_s * SAMPLE_RATE))
                due_s += length_s
                seconds += length_s
                yield from mono.take(frame)
        yield from mono.flush()
        # These two have no framing to check, but their header tells how long they were.
        if container.format.name in ("flac", "mp3") and (
            container.duration_estimation_method == "stream"
        ):
            declared_s = (container.duration or 0) / av.time_base
            if seconds < declared_s - SHORTEST_GAP_S:
                raise EmberwatchError(f"{path}: cut short at {seconds:.1f} of {declared_s:.1f} s")
    check_whole(path, bad_packets)
    if not seconds:
        raise EmberwatchError(f"{path}: holds no sound")


def _silence(length: int) -> Iterator[Samples]:
    for start in range(0, length, SAMPLE_RATE):
        yield np.zeros(min(SAMPLE_RATE, length - start), np.int16)
