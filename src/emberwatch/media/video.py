"""A video file as a camera."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import av
from av.container import InputContainer

from emberwatch.detect.frames import Frame
from emberwatch.errors import EmberwatchError
from emberwatch.media.containers import (
    LONGEST_GAP_S,
    check_whole,
    is_last,
    open_container,
    origin_s,
    read_only,
    unreadable,
    video_track,
)
from emberwatch.media.decoding import LazyDecoder, as_grey

EARLY_S = 1  # The first frame stands for this long before it,
LINGER_S = 15  # and the last for this long after, so that a run of looks can finish.
REORDERED_S = 2  # Time stamps that go further back have started afresh.
SEEK_BEYOND_S = 10  # Nearer than this, reading on costs no more than seeking.


@contextmanager
def open_video(path: str | Path) -> Iterator["Video"]:
    with open_container(path) as container:
        if (track := video_track(container)) is None:
            raise unreadable(path, "has no picture that can be decoded")
        yield Video(path, container, track)


def frames_every(path: str | Path, every_s: int) -> Iterator[tuple[int, Frame]]:
    """A video's frames with their times. A damaged one gives what it has, and then raises."""
    with open_video(path) as video:
        for now in count(0, every_s):
            if now and video.reach(now) <= now:
                break
            if (frame := video(now)) is not None:
                yield now, frame
        video.check_whole()


class Video:
    """Gives the frame that a player would show at a time. Times only rise."""

    def __init__(self, path: str | Path, container: InputContainer, track: av.VideoStream) -> None:
        self._path, self._container, self._track = path, container, track
        self._decoder = LazyDecoder(track)
        read_only(container, track)
        self._packets = container.demux(track)
        self._frames: deque[av.VideoFrame] = deque()  # The one that shows, and any after it.
        self._ended = self._tried = self._decoded = False
        # All other times are in the track's own ticks.
        self._tick_s = float(track.time_base or 1)
        self._origin = round(origin_s(container) / self._tick_s)
        self._frame_ticks = max(round(1 / (track.guessed_rate or 25) / self._tick_s), 1)
        self._shift = 0  # Added to time stamps, once they have jumped.
        self._read_to: int | None = None
        self._end = self._origin

    def __call__(self, time_s: float) -> Frame | None:
        if time_s > self.reach(time_s) + LINGER_S:
            return None
        now, frames, decoder = self._ticks(time_s), self._frames, self._decoder
        stamps = (packet.pts for packet in decoder.waiting if packet.pts is not None)
        shown = max((stamp for stamp in stamps if stamp <= now), default=None)
        self._tried = True
        while not (frames and _stamp(frames[-1]) >= now):
            if decoder.waiting:
                stamp = decoder.waiting[0].pts
                self._decode(now, shown is None or stamp is None or stamp >= shown)
            elif not self._read(now):
                break
        self._drop_before(now)
        if not frames or _stamp(frames[0]) > self._ticks(time_s + EARLY_S):
            return None
        return as_grey(frames[0])

    def reach(self, time_s: float) -> float:
        """Read on to `time_s`. Gives a later time if the video goes on, and else its end."""
        now = self._ticks(time_s)
        self._seek(time_s)
        while (self._read_to is None or self._read_to <= now) and self._read(now):
            if self._decoder.full:
                self._decode(now, True)
        return round((self._end - self._origin) * self._tick_s, 6)

    def check_whole(self) -> None:
        check_whole(self._path, self._decoder.bad_packets)
        if self._tried and not self._decoded:
            raise EmberwatchError(f"{self._path}: no frame decodes; it is damaged, or over 8K")

    def _ticks(self, time_s: float) -> int:
        return self._origin + round(time_s / self._tick_s)

    def _seek(self, time_s: float) -> None:
        """Jump to the last key frame well before `time_s`, if the file's index knows one ahead."""
        read_to, index = self._read_to, self._track.index_entries
        if read_to is None or self._ended or self._shift:
            return
        goal = self._ticks(time_s - EARLY_S)
        found = index.search_timestamp(goal) if len(index) else -1
        if found >= 0 and (index[found].timestamp - read_to) * self._tick_s > SEEK_BEYOND_S:
            self._container.seek(goal, stream=self._track)
            self._packets, self._read_to = self._container.demux(self._track), None
            self._decoder.restart()

    def _read(self, now: int) -> bool:
        """Take in one more packet, if there is one."""
        if (packet := next(self._packets, None)) is None:
            self._ended = True
            return False
        if not is_last(packet):
            shown_at = self._restamp(packet)
            self._end = max(self._end, shown_at + (packet.duration or self._frame_ticks))
            if not packet.size:  # The frame before it goes on.
                return True
            if packet.is_keyframe and shown_at <= now:
                self._decoder.restart()
        self._decoder.add(packet)
        return True

    def _restamp(self, packet: "av.Packet[av.VideoStream]") -> int:
        """Make time stamps run on where they are missing, or jump as in joined recordings."""
        last = self._read_to
        following = self._origin if last is None else last + self._frame_ticks
        stamps = [stamp for stamp in (packet.dts, packet.pts) if stamp is not None]
        decoded_at = stamps[0] + self._shift if stamps else following
        jump_s = 0 if last is None else (decoded_at - last) * self._tick_s
        if not -REORDERED_S < jump_s <= LONGEST_GAP_S:
            self._shift += following - decoded_at
            decoded_at = following
        packet.dts = self._read_to = decoded_at
        packet.pts = shown_at = decoded_at + (stamps[-1] - stamps[0] if stamps else 0)
        return shown_at

    def _decode(self, now: int, shown: bool) -> None:
        self._frames += self._decoder.decode_one(shown)
        self._decoded |= bool(self._frames)
        self._drop_before(now)

    def _drop_before(self, now: int) -> None:
        while len(self._frames) > 1 and _stamp(self._frames[1]) <= now:
            self._frames.popleft()


def _stamp(frame: av.VideoFrame) -> int:
    return frame.pts or 0
