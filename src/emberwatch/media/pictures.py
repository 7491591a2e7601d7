"""Picture files, and folders of them, to grey frames."""

import re
import warnings
from pathlib import Path

import numpy as np

# With these three plugins at hand, Pillow does not load forty others to find them.
from PIL import (  # noqa: F401
    AvifImagePlugin,
    Image,
    ImageOps,
    TiffImagePlugin,
    UnidentifiedImageError,
    WebPImagePlugin,
)

from emberwatch.detect.frames import Frame
from emberwatch.errors import EmberwatchError
from emberwatch.media.containers import check_file, unreadable
from emberwatch.media.suffixes import PICTURE, SOUND, VIDEO

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF")
MOST_PIXELS = 120_000_000

# We have our own limit on size, and broken metadata is no reason to trouble anyone.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin|JpegImagePlugin)$")
_BROKEN = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def is_picture(path: str | Path) -> bool:
    """By its content, whether a file is one still picture, even a broken one."""
    check_file(path)
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.format in ("JPEG", "MPO", "TIFF"):  # Their further frames are previews.
                return Path(path).suffix.lower() not in (".mjpeg", ".mjpg")
            return not getattr(image, "is_animated", False)
    except UnidentifiedImageError:
        return False
    except _BROKEN:
        return True


def read_picture(path: str | Path) -> Frame:
    """The picture upright, in 8-bit grey."""
    check_file(path)
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)
    except Image.DecompressionBombError as error:
        raise EmberwatchError(f"{path}: over {MOST_PIXELS // 10**6} megapixels") from error
    except PermissionError as error:
        raise EmberwatchError(f"{path}: {error.strerror}") from error
    except UnidentifiedImageError as error:
        raise unreadable(path, f"not a picture ({', '.join(FORMATS)})") from error
    except _BROKEN as error:
        cause = "cut short" if "truncated" in str(error).lower() else f"damaged: {error}"
        raise unreadable(path, cause) from error


def _grey(image: Image.Image) -> Frame:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them.
        white = 1 if image.mode == "F" else 65535
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 / white)
        return np.asarray(levels.clip(0, 255).round(), np.uint8)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    # A see-through scene is still the scene, but what lies under a hole is arbitrary.
    image = image.convert("RGBA")
    return np.where(np.asarray(image.getchannel("A")), np.asarray(image.convert("L")), np.uint8(0))


class Slides:
    """A camera that shows a picture, or a folder's pictures in turn and then again."""

    def __init__(self, path: str | Path) -> None:
        self.each_s = 1
        self.files, self.recordings = _media_in(Path(path)) if Path(path).is_dir() else ([path], 0)
        self._problem: EmberwatchError | None = None
        self._shown: tuple[int, Frame | None] = (-1, None)
        if len(self.files) == 1:
            self._shown = (0, read_picture(self.files[0]))

    def __call__(self, time_s: float) -> Frame | None:
        index = int(time_s // self.each_s) % len(self.files)
        if index != self._shown[0]:
            try:
                self._shown = (index, read_picture(self.files[index]))
            except EmberwatchError as error:  # The next picture may show the fire.
                self._shown, self._problem = (index, None), self._problem or error
        return self._shown[1]

    def check_whole(self) -> None:
        if self._problem:
            raise self._problem


def _media_in(folder: Path) -> tuple[list[str | Path], int]:
    """Its pictures in order, and the number of its sound and video files."""

    def order(file: Path) -> list[str]:  # 9.jpg before 10.jpg.
        return [part.zfill(20) for part in re.split(r"(\d+)", file.name.casefold())]

    try:
        files = [file for file in folder.iterdir() if file.name[0] != "."]
    except OSError as error:
        raise EmberwatchError(f"{folder}: {error.strerror}") from error
    if not (pictures := [file for file in files if PICTURE.fullmatch(file.suffix)]):
        raise EmberwatchError(f"{folder}: no pictures in this folder; name other files one by one")
    recordings = sum(bool(SOUND.fullmatch(f.suffix) or VIDEO.fullmatch(f.suffix)) for f in files)
    return [*sorted(pictures, key=order)], recordings
