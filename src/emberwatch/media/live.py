"""Microphones, cameras and network streams: each is read by a thread that never gives up."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame
from emberwatch.errors import EmberwatchError
from emberwatch.media.containers import sound_track, video_track
from emberwatch.media.decoding import LazyDecoder, as_grey
from emberwatch.media.mono import Mono
from emberwatch.urls import without_password

OPEN_S = 15.0
STALL_S = 8.0  # A track that gives nothing for this long is opened again.
RETRY_S = 2.0
LOOK_S = 5.0  # The longest wait for a frame.
BACKLOG_S = 120  # Of sound, while the detector is busy.


class Address(NamedTuple):
    format: str
    device: str
    attempts: tuple[dict[str, str], ...]  # FFmpeg's options, tried in turn.


def live_address(name: str) -> Address | None:
    """How FFmpeg opens `name`, or None if it is a file."""
    scheme, _, rest = name.partition(":")
    match scheme.lower():
        case "alsa" if rest:  # Many microphones offer only one of the two layouts.
            return Address("alsa", rest, ({"ch_layout": "stereo"}, {"ch_layout": "mono"}))
        case "v4l2" if rest:
            return Address("v4l2", rest, ({},))
        case "rtsp" | "rtsps" if rest.startswith("//"):
            options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000"}
            return Address("rtsp", f"{scheme.lower()}:{rest}", (options,))
    if rest.startswith("//"):
        raise EmberwatchError(f"{without_password(name)}: of network streams, only RTSP is read")
    return Address("v4l2", name, ({},)) if name.startswith(("/dev/video", "/dev/v4l/")) else None


class Feed:
    """One device or stream. Sound queues up; video is decoded only when someone looks."""

    def __init__(
        self, name: str, address: Address, notes: set[str], *, sound: bool, video: bool
    ) -> None:
        self.has_sound, self.has_video = sound, video
        self.problem: str | None = None  # Why it is not open, without its password.
        self._name, self._address, self._notes = without_password(name), address, notes
        self._blocks: queue.Queue[Samples] = queue.Queue(BACKLOG_S)
        self._looks: queue.SimpleQueue[queue.SimpleQueue[Frame]] = queue.SimpleQueue()
        self._video_at = -LOOK_S
        self._tried, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="live source", daemon=True)
        self._thread.start()

    def wait_for_first_try(self) -> None:
        if not self._tried.wait(OPEN_S + 1):
            self.problem = f"{self._name}: no answer"

    def close(self) -> None:
        self._closed.set()
        self._thread.join(STALL_S + 1)

    def sound(self, wait_s: float) -> Samples | None:
        with suppress(queue.Empty):
            return self._blocks.get(timeout=wait_s)
        return None

    def look(self, _time_s: float) -> Frame | None:
        """A frame that arrives after this call, or None if none comes."""
        if time.monotonic() - self._video_at < LOOK_S:
            answer: queue.SimpleQueue[Frame] = queue.SimpleQueue()
            self._looks.put(answer)
            with suppress(queue.Empty):
                return answer.get(timeout=LOOK_S)
        return None

    def _keep_open(self) -> None:
        while not self._closed.is_set():
            try:
                with self._open() as container:
                    self._read(container)
                cause = "the stream ended"
            except (av.ExitError, TimeoutError):
                cause = "no answer"
            except (av.FFmpegError, OSError) as error:
                cause = str(error.strerror)  # The whole message would hold the password.
            except (EmberwatchError, ValueError) as error:
                cause = str(error)
            self.problem, self._video_at = f"{self._name}: {cause}", -LOOK_S
            self._tried.set()
            self._closed.wait(RETRY_S)

    def _open(self) -> InputContainer:
        def attempt(options: dict[str, str]) -> InputContainer:
            return av.open(device, "r", kind, container_options=options, timeout=(OPEN_S, STALL_S))

        kind, device, (*first, last) = self._address
        if kind == "alsa":  # PyAV's own ALSA library looks where it was built, under /tmp.
            os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
        for options in first:
            with suppress(av.FFmpegError):
                return attempt(options)
        return attempt(last)

    def _read(self, container: InputContainer) -> None:
        sound = sound_track(container) if self.has_sound else None
        video = video_track(container) if self.has_video else None
        tracks = [track for track in (sound, video) if track]
        if not tracks:
            raise EmberwatchError(f"has no {'picture' if self.has_video else 'sound'}")
        if not self._tried.is_set():  # After that, a track that is missing counts as stalled.
            self.has_sound, self.has_video = sound is not None, video is not None
        mono, decoder, started = Mono(self._notes), video and LazyDecoder(video), False
        self.problem, self._video_at = None, time.monotonic()
        came_at: dict[str, float] = {track.type: self._video_at for track in tracks}
        self._tried.set()
        # All tracks, or packets that we do not want would keep FFmpeg's time-out from running.
        packets: Iterator[Any] = container.demux()
        for packet in packets:
            now = time.monotonic()
            if self._closed.is_set():
                return
            if now - min(came_at.values()) > STALL_S:
                raise TimeoutError
            if packet.stream not in tracks or not packet.size:  # An empty one ends a decoder.
                continue
            came_at[packet.stream.type] = now
            if packet.stream is sound:
                self._hear(packet, mono)
            elif decoder and (started := started or packet.is_keyframe):
                self._video_at = now
                self._see(packet, decoder)

    def _hear(self, packet: "av.Packet[av.AudioStream]", mono: Mono) -> None:
        with suppress(av.InvalidDataError, queue.Full):
            for frame in packet.decode():
                for block in mono.take(frame):
                    self._blocks.put_nowait(block)

    def _see(self, packet: "av.Packet[av.VideoStream]", decoder: LazyDecoder) -> None:
        if packet.is_keyframe and self._looks.empty():
            decoder.restart()
        decoder.add(packet)
        if self._looks.empty():
            while decoder.full:
                decoder.decode_one(shown=False)
            return
        while len(decoder.waiting) > 1:
            decoder.decode_one(shown=False)
        if frames := decoder.decode_one():
            frame = as_grey(frames[-1]).copy()  # A device wants its buffer back.
            while not self._looks.empty():
                self._looks.get().put(frame)
