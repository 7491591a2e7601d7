import zlib

import numpy as np
import pytest
from PIL import Image

from emberwatch import EmberwatchError, read_picture
from emberwatch.demo.scene import picture
from emberwatch.media.pictures import Slides, is_picture
from tests.media.files import cut

GREY = picture("fire")
COLOUR = Image.fromarray(np.dstack([GREY, GREY // 2, GREY // 5]))
CLEAN = np.asarray(COLOUR.convert("L"))


def saved(image, path, **options):
    image.save(path, quality=98, lossless=True, **options)
    return path


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *(("png", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(("jpg", mode) for mode in ("RGB", "L", "CMYK")),
        ("webp", "RGBA"),
        ("tif", "CMYK"),
        ("bmp", "RGB"),
    ],
)
def test_formats_and_modes_give_the_same_grey(tmp_path, suffix, mode):
    path = saved(COLOUR.convert(mode, palette=Image.Palette.ADAPTIVE), tmp_path / f"a.{suffix}")
    assert is_picture(path)
    assert np.abs(read_picture(path) - CLEAN.astype(int)).mean() < 1.5


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_picture(tmp_path / f"a.{suffix}"), GREY)


def test_only_wholly_transparent_pixels_are_hidden(tmp_path):
    alpha = np.full_like(GREY, 128)
    alpha[:10] = 0
    found = read_picture(saved(Image.fromarray(np.dstack([GREY, alpha])), tmp_path / "a.png"))
    assert found.dtype == np.uint8
    assert not found[:10].any()
    assert np.array_equal(found[10:], GREY[10:])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_undone(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(Image.fromarray(np.rot90(GREY, turns)), tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(read_picture(path) - GREY.astype(int)).mean() < 1.5


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp"])
def test_a_picture_cut_short_is_named(tmp_path, suffix):
    path = cut(saved(COLOUR, tmp_path / f"a.{suffix}"))
    assert is_picture(path)
    with pytest.raises(EmberwatchError, match=rf"a\.{suffix}: cut short"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_decompression_bomb_is_refused_unread(tmp_path, side):
    data = bytearray(saved(COLOUR, tmp_path / "a.png").read_bytes())
    data[16:24] = side.to_bytes(4) * 2
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(EmberwatchError, match="over 120 megapixels"):
        read_picture(tmp_path / "a.png")


def test_a_folder_is_shown_in_natural_order_and_past_a_bad_picture(tmp_path):
    for number in (10, 9, 1):
        Image.new("L", (4, 4), number).save(tmp_path / f"cam{number}.PNG")
    for other in ("notes.txt", "._cam1.png", "cam5.png"):
        (tmp_path / other).write_text("no picture")
    slides = Slides(tmp_path)
    frames = [slides(second) for second in range(5)]
    assert [None if frame is None else frame[0, 0] for frame in frames] == [1, None, 9, 10, 1]
    with pytest.raises(EmberwatchError, match=r"cam5\.png: not a picture"):
        slides.check_whole()
