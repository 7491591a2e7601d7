"""Synthetic grey frames of one stand of trees at dusk: quiet, in rain, and burning."""

from functools import cache

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from emberwatch.detect.frames import CAMERA_HEIGHT as HEIGHT
from emberwatch.detect.frames import CAMERA_WIDTH as WIDTH
from emberwatch.detect.frames import Frame

Layer = NDArray[np.float64]  # Light or cover, from 0 to 1.

GROUND = 0.74  # Where the trees meet it, as a share of the height.
DOWN, ACROSS = np.meshgrid(np.linspace(0, 1, HEIGHT), np.linspace(0, 1, WIDTH), indexing="ij")


def quiet(random: Generator) -> Frame:
    return _photograph(_forest(), random)


def rain(random: Generator) -> Frame:
    streaks = _resized(random.random((HEIGHT // 14, WIDTH))) ** 8
    return _photograph(0.7 * _forest() + 0.12 + 0.08 * streaks.clip(0, 1), random)


def fire(random: Generator) -> Frame:
    """Tongues of flame along the ground, lit smoke above, and trunks dark against them."""
    front = GROUND + 0.1 + 0.08 * _turbulence(1, 5, random)
    reach = 0.5 * np.exp(-(((ACROSS - 0.5) / 0.36) ** 2)) * (1 + 0.7 * _turbulence(1, 9, random))
    above = front - DOWN
    fuel = 1 - above / np.maximum(reach, 0.03)
    heat = (fuel + 1.1 * _turbulence(5, 16, random) - 0.25) * (1 + above * 40).clip(0, 1)
    flames = (1.7 * heat).clip(0, 1) ** 0.7 * (0.85 + 0.45 * _turbulence(10, 24, random))
    glow = _blurred(flames, 24)
    smoke = (0.22 + 0.25 * _turbulence(4, 4, random)) * (above * 6).clip(0, 1) * reach / 0.5
    sparks = _blurred(random.random(DOWN.shape) < 0.006 * glow, 0.7) * 3
    embers = (_turbulence(40, 40, random) - 0.2).clip(0, 1) * 4 * glow * (above < 0)
    light = 0.25 * _forest() + 0.5 * smoke + 0.4 * glow + 0.75 * flames + sparks + embers
    return _photograph(light * (1 - 0.85 * _trunks(7, 5, GROUND + 0.2)), random)


@cache
def _forest() -> Layer:
    random = default_rng(0)
    leaves = 0.42 - 0.2 * DOWN + 0.2 * _turbulence(14, 18, random)
    light = np.where(DOWN < GROUND, leaves, 0.26 + 0.16 * _turbulence(50, 30, random))
    light *= 1 - 0.35 * _trunks(26, 2, GROUND + 0.04)
    return np.asarray(light * (1 - 0.6 * _trunks(7, 5, GROUND + 0.2)))


@cache
def _trunks(count: int, width: int, foot: float) -> Layer:
    random, cover = default_rng(count), Image.new("L", (WIDTH, HEIGHT))
    draw = ImageDraw.Draw(cover)
    for x in (np.arange(count) + random.random(count)) * WIDTH / count:
        lean, bottom = random.normal(0, 7), HEIGHT * (foot + random.normal(0, 0.02))
        draw.line([(x, bottom), (x + lean, 0)], 255, round(width * random.uniform(0.7, 1.5)))
        for y in random.uniform(0, bottom / 2, 6):
            root = x + lean * (1 - y / bottom)
            draw.line([(root, y), (root + random.normal(0, 16), y - random.uniform(2, 14))], 200)
    return _blurred(np.asarray(cover) / 255, 0.6)


def _turbulence(rows: int, columns: int, random: Generator) -> Layer:
    """Eddies within eddies, mostly within ±0.5. The largest lie `rows` by `columns`."""
    octaves = (
        0.6**n * _resized(random.random((rows * 2**n if rows > 1 else 1, columns * 2**n)) - 0.5)
        for n in range(4)
    )
    return np.asarray(sum(octaves))


def _resized(grid: Layer) -> Layer:
    image = Image.fromarray(grid.astype(np.float32))
    return np.asarray(image.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC), np.float64)


def _blurred(layer: Layer | NDArray[np.bool_], radius: float) -> Layer:
    image = Image.fromarray((np.clip(layer, 0, 1) * 255).astype(np.uint8))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius)), np.float64) / 255


def _photograph(light: Layer, random: Generator) -> Frame:
    return np.asarray((255 * light + random.normal(0, 1.5, light.shape)).clip(0, 255), np.uint8)
