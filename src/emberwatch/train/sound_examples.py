"""Training sound. There are few fire recordings, so each is heard in many ways."""

from collections.abc import Iterator

import numpy as np
from scipy import fft, signal

from emberwatch.corpus.manifest import Item
from emberwatch.corpus.mixing import Recordings, Signal, at_level, draw_windows, mix
from emberwatch.detect.features import Features, Samples
from emberwatch.detect.sensors import as_samples
from emberwatch.detect.settings import SAMPLE_RATE, FeatureSettings
from emberwatch.train.fitting import Examples, Floats

Random = np.random.Generator


def plain_sounds(items: list[Item], settings: FeatureSettings, count: int, seed: int) -> Examples:
    """Windows mixed as they are for measuring."""
    features = Features(settings)
    pairs = (
        (features(window.samples[-settings.window_samples :]), window.item.fire)
        for window in draw_windows(Recordings(items), count, seed)
    )
    return Examples.collect(pairs, count, "Mixing sound")


def varied_sounds(
    items: list[Item], settings: FeatureSettings, count: int, random: Random, narrow: float = 0
) -> Examples:
    """`narrow` is the share of windows that have lost their treble."""
    features = Features(settings)
    windows = varied_windows(Recordings(items), settings.window_samples, count, random)
    pairs = (
        (features(_narrowed(sound, random) if narrow and random.random() < narrow else sound), fire)
        for sound, fire in windows
    )
    return Examples.collect(pairs, count, "Varying sound")


def roll(batch: Floats, random: Random) -> Floats:
    """The same windows, begun at another frame."""
    time = 2 if batch.shape[1] == 1 else 1
    return np.roll(batch, random.integers(batch.shape[time]), time)


def varied_windows(
    recordings: Recordings, length: int, count: int, random: Random
) -> Iterator[tuple[Samples, bool]]:
    def source(fire: bool) -> Signal:
        speed = 1.35 ** random.uniform(-1, 1) if random.random() < 0.6 else 1
        sound = recordings.excerpt(recordings.draw(fire, random), int(length * speed) + 2, random)
        sound = _at_speed(sound, speed, length)
        if random.random() < 0.22:
            sound = _reverberate(sound, random)
        return _colour(sound, random) if random.random() < 0.7 else sound

    for index in range(count):
        fire = index % 2 == 0
        first = source(fire)
        if random.random() < 0.15:  # Two fires are a fire, and two other sounds are not.
            first = at_level(first, 0) + at_level(source(fire), random.uniform(-10, 0))
        added = source(False) if random.random() < 0.8 else None
        yield mix(first, added, random.uniform(-9, 9), random.uniform(-42, -18)), fire


def _at_speed(sound: Signal, speed: float, length: int) -> Signal:
    if speed == 1:
        return sound[:length]
    places = np.arange(length, dtype=np.float32) * np.float32(speed)
    before = places.astype(np.intp)
    return np.asarray(sound[before] + (places - np.floor(places)) * np.diff(sound)[before])


def _colour(sound: Signal, random: Random) -> Signal:
    """Another microphone, or more air in between: a random pair of zeros and a pole."""
    zeros = np.array([1, random.uniform(-0.7, 0.7), random.uniform(-0.25, 0.25)])
    pole = np.array([1, random.uniform(-0.7, 0.3)])
    if random.random() < 0.25:  # Small microphones lose the rumble.
        cutoff = 1 - 2 * np.pi * random.uniform(30, 300) / SAMPLE_RATE
        zeros = np.convolve(zeros, np.array([1, -1]))
        pole = np.convolve(pole, np.array([1, -cutoff]))
    # The offset keeps digital silence out of the slow, denormal floats.
    coloured: Signal = signal.lfilter(zeros, pole, sound + 1e-3)
    return coloured.astype(np.float32)


def _reverberate(sound: Signal, random: Random) -> Signal:
    length = int(SAMPLE_RATE * random.uniform(0.05, 0.9))
    decay = np.exp(np.linspace(0, -7, length, dtype=np.float32))
    response = random.standard_normal(length, np.float32) * decay
    response *= 0.2 * 12 ** random.random() / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fft.irfft(fft.rfft(sound) * fft.rfft(response, len(sound))))


def _narrowed(sound: Samples, random: Random) -> Samples:
    """As if recorded at 8 kHz, like many network cameras' sound, or at up to 12 kHz."""
    top_hz = 4000 if random.random() < 0.7 else random.uniform(4000, 6000)
    pitch = fft.rfftfreq(len(sound), 1 / SAMPLE_RATE)
    passed = np.interp(pitch, [top_hz * random.uniform(0.8, 0.95), top_hz * 1.03], [1, 0])
    return as_samples(fft.irfft(fft.rfft(sound) * passed, len(sound)) / 32768)
