"""Training pictures, varied as a cheap camera in a forest would vary them."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageFilter

from emberwatch.corpus.manifest import Item
from emberwatch.detect.frames import SIDE, Frame, View, as_tensor
from emberwatch.media.pictures import read_picture
from emberwatch.train.fitting import Examples, Floats, Tensors

Random = np.random.Generator

_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32) / SIDE
_KEPT_SIDE = 2 * SIDE  # Enough for the tightest crop, whatever the size of users' pictures.


def plain_pictures(items: list[Item]) -> Examples:
    """Each picture once, as the detector sees it."""
    pairs = ((as_tensor(View.of(read_picture(item.path)).pixels), item.fire) for item in items)
    return Examples.collect(pairs, len(items), "Reading pictures")


def varied_pictures(items: list[Item], count: int, random: Random) -> Examples:
    images: dict[bool, list[Image.Image]] = {False: [], True: []}
    for item in items:
        image = Image.fromarray(read_picture(item.path))
        images[item.fire].append(image.resize((_KEPT_SIDE, _KEPT_SIDE), Image.Resampling.BILINEAR))
    return Examples.collect(_draw(images, count, random), count, "Varying pictures")


def mirror(batch: Floats, random: Random) -> Floats:
    return batch[:, :, ::-1] if random.random() < 0.5 else batch


def _draw(
    images: dict[bool, list[Image.Image]], count: int, random: Random
) -> Iterator[tuple[Tensors, bool]]:
    def pick(fire: bool) -> Image.Image:
        return images[fire][random.integers(len(images[fire]))]

    for _ in range(count):
        fire = random.random() < 0.45
        picture = _crop(pick(fire), random)
        if random.random() < 0.12:  # Both labels, so that a seam is no cue.
            picture = _far_away(pick(fire), _crop(pick(False), random), random)
        if not fire and random.random() < 0.12:
            picture = _nightfall(picture, random)
        if random.random() < (0.03 if fire else 0.1):
            picture = _lamps(picture, random)
        if not fire and random.random() < 0.03:
            picture = _covered_lens(random) if random.random() < 0.6 else _static(random)
        yield as_tensor(_photograph(picture, random)), fire


def _crop(image: Image.Image, random: Random) -> Floats:
    width, height = _KEPT_SIDE * (1 - 0.45 * random.random() * random.uniform(0.5, 1, 2))
    left, top = random.uniform(0, [_KEPT_SIDE - width, _KEPT_SIDE - height])
    if random.random() < 0.25:
        image = image.rotate(random.uniform(-10, 10), Image.Resampling.BILINEAR)
    resample = Image.Resampling.BOX if random.random() < 0.7 else Image.Resampling.BILINEAR
    image = image.resize((SIDE, SIDE), resample, (left, top, left + width, top + height))
    if random.random() < 0.12:
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.1)))
    return (np.asarray(image, np.float32) / np.float32(255))[:, :: random.choice([-1, 1])]


def _far_away(subject: Image.Image, scenery: Floats, random: Random) -> Floats:
    """The subject, small, faded into some scenery."""
    side = int(SIDE * random.uniform(0.35, 0.75))
    small = np.asarray(subject.resize((side, side), Image.Resampling.BOX), np.float32) / 255
    edge = np.minimum(np.hanning(side) * 3, 1).astype(np.float32)
    top, left = random.integers(SIDE - side, size=2)
    picture = scenery * np.float32(random.uniform(0.4, 1))
    patch = picture[top : top + side, left : left + side]
    patch += np.outer(edge, edge) * (small - patch)
    return picture


def _nightfall(picture: Floats, random: Random) -> Floats:
    """In the corpus, dark pictures are mostly fires. These are not."""
    return picture ** random.uniform(1.2, 3) * random.uniform(0.15, 0.9)


def _lamps(picture: Floats, random: Random) -> Floats:
    for _ in range(random.integers(1, 5)):
        x, y = random.random(2).tolist()
        radius = 0.008 * 8 ** random.random()
        distance = ((_X - x) ** 2 + (_Y - y) ** 2 * random.uniform(0.6, 1.6)) / radius**2
        picture = picture + random.uniform(0.6, 2.5) / (1 + distance) ** random.uniform(0.8, 2.5)
    return np.minimum(picture, 1)


def _covered_lens(random: Random) -> Floats:
    """Something too near to be in focus."""
    blobs = random.random(random.integers(1, 6, 2), np.float32) * random.random() ** 2
    smooth = Image.fromarray(blobs).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    return np.asarray(smooth).clip(0, 1)


def _static(random: Random) -> Floats:
    noise = random.standard_normal((SIDE, SIDE), np.float32) * random.uniform(0.02, 0.3)
    return (noise + random.random()).clip(0, 1)


def _photograph(picture: Floats, random: Random) -> Frame:
    """Exposure, fog and sensor noise."""
    if random.random() < 0.8:
        picture = picture ** (1.5 ** random.uniform(-1, 1)) * 1.35 ** random.uniform(-1, 1)
    if random.random() < 0.12:
        picture = picture + random.uniform(0.1, 0.5) * (random.uniform(0.3, 0.9) - picture)
    if random.random() < 0.25:
        picture = picture + random.standard_normal(picture.shape, np.float32) * random.uniform(
            0, 0.03
        )
    return np.asarray(picture.clip(0, 1) * 255 + 0.5, np.uint8)
