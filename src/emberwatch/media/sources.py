"""A microphone and a camera, recorded or live, that drive a detector."""

from collections.abc import Iterator
from contextlib import contextmanager

from emberwatch.detect.detector import Camera, Detector
from emberwatch.detect.events import Event
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.media.pictures import read_picture
from emberwatch.media.sound import read_sound


class Source:
    microphone: bool
    camera: Camera | None
    live: bool

    def __init__(self, sound: str | None, camera: str | None) -> None:
        self._samples = read_sound(sound) if sound else None
        frame = read_picture(camera) if camera else None
        self.microphone, self.live = sound is not None, False
        self.camera = None if frame is None else lambda _: frame

    def drive(self, detector: Detector) -> Iterator[list[Event]]:
        """Feed `detector`, and give its events about once a second, until the source ends."""
        if self._samples is None:
            yield from (detector.wait(second) for second in range(60))
            return
        for start in range(0, len(self._samples), SAMPLE_RATE):
            yield detector.hear(self._samples[start : start + SAMPLE_RATE])


@contextmanager
def open_source(sound: str | None, camera: str | None) -> Iterator[Source]:
    """Each is a file, a folder, `alsa:DEVICE`, `v4l2:/dev/videoN`, `/dev/videoN` or `rtsp://...`."""
    yield Source(sound, camera)
