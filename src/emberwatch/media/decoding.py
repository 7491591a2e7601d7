"""Video packets to grey frames, decoding no more than a look needs."""

from collections import deque

import av
import numpy as np
from av.sidedata.sidedata import Type
from PIL import Image

from emberwatch.detect.frames import Frame

MOST_WAITING_PACKETS, MOST_WAITING_BYTES = 1000, 32 * 2**20
_WIDE_COLOUR = (1, 9, 10)  # BT.709 and BT.2020, whose luma weighs red less than a picture's grey.


class LazyDecoder:
    """Lets packets wait. Most are never decoded, as a later key frame makes them needless."""

    def __init__(self, track: av.VideoStream) -> None:
        self.waiting: deque[av.Packet[av.VideoStream]] = deque()
        self.bad_packets = 0
        self._codec = track.codec_context
        self._bytes = 0

    @property
    def full(self) -> bool:
        return len(self.waiting) > MOST_WAITING_PACKETS or self._bytes > MOST_WAITING_BYTES

    def add(self, packet: "av.Packet[av.VideoStream]") -> None:
        self.waiting.append(packet)
        self._bytes += packet.size

    def restart(self) -> None:
        """Forget everything. The next packet must be a key frame."""
        self.waiting.clear()
        self._bytes = 0
        self._codec.flush_buffers()

    def decode_one(self, shown: bool = True) -> list[av.VideoFrame]:
        """Decode the oldest packet: if it will not be shown, only when others refer to it."""
        packet = self.waiting.popleft()
        self._bytes -= packet.size
        self._codec.skip_frame = "DEFAULT" if shown else "NONREF"
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            self.bad_packets += 1
            return []


def as_grey(frame: av.VideoFrame) -> Frame:
    """The frame upright, with the grey levels that it would have as a picture file."""
    if frame.colorspace in _WIDE_COLOUR:
        grey = np.asarray(Image.fromarray(frame.to_ndarray(format="rgb24")).convert("L"))
    else:
        grey = frame.to_ndarray(format="gray", dst_color_range="JPEG")
    if frame.rotation:  # The angle alone would turn a mirrored video upside down.
        a, b, _, c, d = np.frombuffer(bytes(frame.side_data[Type.DISPLAYMATRIX]), np.int32)[:5]
        grey, across, down = (grey.T, c, b) if abs(b) > abs(a) else (grey, a, d)
        grey = grey[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return np.ascontiguousarray(grey, np.uint8)
