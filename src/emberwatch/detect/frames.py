"""From a grey frame of any size to what the network and the rule see of it."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Frame = NDArray[np.uint8]

CAMERA_WIDTH, CAMERA_HEIGHT = 320, 240
SIDE = 96  # Of the picture network's input.
THUMBNAIL_SIDE = 12


def as_camera(frame: Frame) -> Frame:
    """The frame at the size of the board's camera."""
    size = (CAMERA_WIDTH, CAMERA_HEIGHT)
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.BILINEAR))


def box_edges(length: int, boxes: int) -> NDArray[np.int64]:
    return np.arange(boxes + 1) * length // boxes


def squash(frame: Frame, side: int) -> Frame:
    """Rounded means over side × side boxes; in integers, so that the device agrees exactly."""
    rows, columns = (box_edges(length, side) for length in frame.shape)
    sums = np.add.reduceat(np.add.reduceat(frame, columns[:-1], 1, dtype=np.int32), rows[:-1], 0)
    areas = np.outer(np.diff(rows), np.diff(columns))
    means: Frame = ((sums + areas // 2) // areas).astype(np.uint8)
    return means


def as_tensor(pixels: Frame) -> NDArray[np.int8]:
    """Grey levels less 128."""
    return (pixels ^ np.uint8(128)).view(np.int8)


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """One frame, as the detector sees it."""

    pixels: Frame  # SIDE × SIDE
    thumbnail: Frame  # THUMBNAIL_SIDE × THUMBNAIL_SIDE
    darkest: int
    brightest: int
    checksum: int

    @classmethod
    def of(cls, frame: Frame) -> "View":
        pixels = squash(as_camera(frame), SIDE)
        thumbnail = squash(pixels, THUMBNAIL_SIDE)
        checksum = zlib.crc32(pixels.tobytes())
        return cls(pixels, thumbnail, int(pixels.min()), int(pixels.max()), checksum)
