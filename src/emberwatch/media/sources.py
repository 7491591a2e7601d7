"""A microphone and a camera, recorded or live, that drive a detector."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, count, islice
from pathlib import Path

import av
from av.container import InputContainer

from emberwatch.detect.detector import Camera, Detector
from emberwatch.detect.events import Event
from emberwatch.detect.features import Samples
from emberwatch.errors import EmberwatchError
from emberwatch.media.containers import open_container, sound_track, unreadable, video_track
from emberwatch.media.live import Feed, live_address
from emberwatch.media.pictures import Slides, is_picture
from emberwatch.media.sound import stream_sound
from emberwatch.media.video import Video, open_video

LATE_S = 3.0  # Live sound comes in bursts. Later than this, time goes on without it.
UNEVEN_S = 1.0  # A video's tracks seldom end together; less than this is not worth watching.


class Source:
    """Open inputs. A detector takes its `camera`, `microphone` and `live_camera`."""

    def __init__(
        self,
        ear: Feed | Iterator[Samples] | None,
        eye: Feed | Video | Slides | None,
        notes: set[str],
    ) -> None:
        self._ear, self._eye = ear, eye
        self._feeds = [feed for feed in dict.fromkeys((ear, eye)) if isinstance(feed, Feed)]
        self.microphone = ear is not None
        self.camera: Camera | None = eye.look if isinstance(eye, Feed) else eye
        self.live = bool(self._feeds)
        self.live_camera = isinstance(eye, Feed)  # Only such a camera can be frozen.
        self.notes = notes  # On what the inputs lack, or what was passed over. More may come.

    @property
    def problems(self) -> list[str]:
        """Why each live input that is not open at present is not."""
        return [feed.problem for feed in self._feeds if feed.problem]

    def drive(self, detector: Detector) -> Iterator[list[Event]]:
        """Feed `detector`, and give its events about once a second, until the source ends.

        A file that is cut short or damaged gives what it has, and then raises.
        """
        ear, eye = self._ear, self._eye
        if isinstance(eye, Slides):
            eye.each_s = detector.look_every_s
        if isinstance(ear, Feed):
            yield from _listen_live(ear, detector)
        elif isinstance(eye, Feed):
            batches = map(detector.wait, count()) if ear is None else map(detector.hear, ear)
            yield from _in_real_time(batches, detector)
        else:
            yield from map(detector.hear, ear or ())
            if isinstance(eye, Video):
                yield from self._finish_video(eye, detector)
            elif eye:
                yield from self._finish_slides(eye, detector)
            if eye:
                eye.check_whole()

    def _finish_video(self, video: Video, detector: Detector) -> Iterator[list[Event]]:
        heard_s = detector.seconds
        for second in count(math.ceil(heard_s + UNEVEN_S) if self.microphone else 0):
            end_s = video.reach(second)
            if self.microphone and end_s < heard_s + UNEVEN_S:
                return
            yield detector.wait(min(second, end_s))
            if end_s <= second:
                return

    def _finish_slides(self, slides: Slides, detector: Detector) -> Iterator[list[Event]]:
        total = len(slides.files)
        if not self.microphone:
            if slides.recordings:
                self.notes.add(
                    f"the folder's sound and video files ({slides.recordings}) were not watched: "
                    "name them one by one"
                )
            end_s = max((total - 1) * slides.each_s, detector.needed_s)
            yield from map(detector.wait, range(end_s + 1))
        elif (reached := int(detector.seconds // slides.each_s) + 1) < total:
            self.notes.add(f"the sound ended at picture {reached} of {total}")


def _listen_live(feed: Feed, detector: Detector) -> Iterator[list[Event]]:
    heard_s, heard_at = detector.seconds, time.monotonic()
    while True:
        if (block := feed.sound(wait_s=1)) is not None:
            events = detector.hear(block)
            heard_s, heard_at = detector.seconds, time.monotonic()
        else:
            late_s = time.monotonic() - heard_at
            events = detector.wait(heard_s + late_s) if late_s > LATE_S else []
        yield events


def _in_real_time(batches: Iterator[list[Event]], detector: Detector) -> Iterator[list[Event]]:
    start = time.monotonic() - detector.seconds
    for events in batches:
        yield events
        time.sleep(max(start + detector.seconds - time.monotonic(), 0))


def tracks_of(path: str | Path) -> tuple[bool, bool]:
    """Whether a sound or video file has sound, and whether it has video."""
    with open_container(path) as container:
        sound, video = _tracks_in(container, path)
    return sound is not None, video is not None


def _tracks_in(
    container: InputContainer, path: str | Path
) -> tuple[av.AudioStream | None, av.VideoStream | None]:
    sound, video = sound_track(container), video_track(container)
    if sound is None and video is None:
        raise unreadable(path, "has neither sound nor video that can be decoded")
    return sound, video


@contextmanager
def open_source(sound: str | None, camera: str | None) -> Iterator[Source]:
    """Each is a file, a folder, `alsa:DEVICE`, `v4l2:/dev/videoN`, `/dev/videoN` or `rtsp://...`.

    One name given for both stands for whichever of the two it has. A bad file raises. A live input
    that does not open is named in `Source.problems`, and is tried again for ever.
    """
    if sound is None and camera is None:
        raise EmberwatchError("a source needs sound or a camera")
    if "" in (sound, camera):
        raise EmberwatchError("a source's name is empty")
    with ExitStack() as stack:
        feeds = {}
        notes: set[str] = set()
        for name in {sound, camera}:
            if name and (address := live_address(name)):
                hears = name == sound and (address.format != "v4l2" or name != camera)
                sees = name == camera and (address.format != "alsa" or name != sound)
                feeds[name] = Feed(name, address, notes, sound=hears, video=sees)
                stack.callback(feeds[name].close)
        for feed in feeds.values():
            feed.wait_for_first_try()
        if sound and sound == camera:
            if feed_of_both := feeds.get(sound):
                sound = sound if feed_of_both.has_sound else None
                camera = camera if feed_of_both.has_video else None
            elif _is_slides(sound):
                sound = None
            else:
                yield _open_recording(sound, notes, stack)
                return
        ear = None if sound is None else feeds.get(sound) or _open_sound(sound, notes, stack)
        eye = None if camera is None else feeds.get(camera) or _open_camera(camera, stack)
        yield Source(ear, eye, notes)


def _is_slides(path: str) -> bool:
    return os.path.isdir(path) or is_picture(path)  # noqa: PTH112  (It never raises.)


def _open_recording(path: str, notes: set[str], stack: ExitStack) -> Source:
    container = stack.enter_context(open_container(path))
    sound, video = _tracks_in(container, path)
    ear = None if sound is None else _open_sound(path, notes, stack)
    return Source(ear, None if video is None else Video(path, container, video), notes)


def _open_sound(path: str, notes: set[str], stack: ExitStack) -> Iterator[Samples]:
    if is_picture(path):
        raise EmberwatchError(f"{path}: a picture, where sound is needed")
    blocks = stack.enter_context(closing(stream_sound(path, notes)))
    return chain([*islice(blocks, 1)], blocks)  # A bad file is found now.


def _open_camera(path: str, stack: ExitStack) -> Video | Slides:
    return Slides(path) if _is_slides(path) else stack.enter_context(open_video(path))
