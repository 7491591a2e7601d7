"""Synthetic sound of a forest, rain and fire, as 16 kHz floats that can be added together."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from emberwatch.detect.settings import SAMPLE_RATE

Signal = NDArray[np.float64]


def quiet(seconds: int, random: Generator) -> Signal:
    """A breeze in the leaves, and a bird now and then."""
    length = seconds * SAMPLE_RATE
    sound = 0.002 * _noise(length, 100, 4000, -0.7, random) * _swell(length, 0.25, random)
    time = np.arange(SAMPLE_RATE // 8) / SAMPLE_RATE
    for start in random.integers(length - SAMPLE_RATE + 1, size=seconds // 2):
        pitch, glide = random.uniform(2400, 4200), random.uniform(-5000, 5000)
        note = np.sin(2 * np.pi * (pitch + glide * time) * time) * np.hanning(len(time))
        song = np.tile(np.pad(note, (0, 900)), random.integers(2, 6))
        sound[start : start + len(song)] += random.uniform(0.004, 0.015) * song
    return sound


def rain(seconds: int, random: Generator) -> Signal:
    """Thousands of drops a second, all much of a size, which merge into a hiss."""
    length = seconds * SAMPLE_RATE
    hiss = _noise(length, 300, 7000, -0.3, random) * _swell(length, 0.1, random)
    drops = _bursts(length, random.uniform(0.3, 1, 300 * seconds), random)
    return 0.02 * (hiss + drops)


def fire(seconds: int, random: Generator) -> Signal:
    """The flames' low roar, and pockets of steam that burst: many faintly, a few loudly."""
    length = seconds * SAMPLE_RATE
    roar = _noise(length, 30, 400, -0.8, random) * _swell(length, 0.3, random)
    hiss = _noise(length, 500, 7000, -0.4, random) * _swell(length, 0.3, random)
    crackles = _bursts(length, np.minimum(random.pareto(1.2, 25 * seconds) + 0.3, 30), random)
    return 0.015 * roar + 0.001 * hiss + 0.008 * crackles


def _noise(length: int, low_hz: float, high_hz: float, slope: float, random: Generator) -> Signal:
    """A band of noise with an RMS of 1, whose amplitude goes as frequency to the power `slope`."""
    hz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE) + 1
    shape = hz**slope / np.sqrt((1 + (low_hz / hz) ** 4) * (1 + (hz / high_hz) ** 4))
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(length)) * shape, length)
    return np.asarray(noise / noise.std())


def _swell(length: int, depth: float, random: Generator) -> Signal:
    """A gain near 1 that wanders about twice a second."""
    knots = np.exp(depth * random.standard_normal(2 * length // SAMPLE_RATE + 2))
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _bursts(length: int, sizes: Signal, random: Generator) -> Signal:
    """Clicks at random times, each dying away within a few milliseconds."""
    time = np.arange(SAMPLE_RATE // 50) / SAMPLE_RATE
    sound = np.zeros(length + len(time))
    for size in sizes:
        ring = np.sin(2 * np.pi * random.uniform(1000, 6000) * time)
        decay = np.exp(-time / random.uniform(0.0003, 0.002))
        start = random.integers(length)
        sound[start : start + len(time)] += size * decay * (ring + random.normal(size=len(time)))
    return sound[:length]
