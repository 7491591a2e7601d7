"""The Python API, and its baselines. Each function sets up, and gives the work to be timed."""

import logging
from collections import deque
from functools import partial

import av
import numpy as np

import emberwatch
from benchmarks.speed import inputs
from emberwatch import Bundle, Detector
from emberwatch.detect.features import Features
from emberwatch.detect.settings import SAMPLE_RATE, RuleSettings, SensorRule
from emberwatch.media.mono import FILTER


def hear(minutes, chunk):
    detector, chunks = Detector(Bundle.load()), inputs.minute().reshape(-1, chunk)
    return lambda: deque((detector.hear(chunk) for _ in range(minutes) for chunk in chunks), 0)


def score_pictures(count):
    bundle, score = Bundle.load(), emberwatch.score_picture
    frames = np.random.default_rng(0).integers(0, 256, (10, 240, 320), np.uint8)
    return lambda: [score(bundle, frames[number % len(frames)]) for number in range(count)]


def score_sound(minutes):
    bundle, score, sound = Bundle.load(), emberwatch.score_sound, inputs.minute()
    return lambda: deque(score(bundle, [sound] * minutes), 0)


def read_sound(path):
    return partial(emberwatch.read_sound, path)


def librosa_load(path):
    import librosa

    load = partial(librosa.load, path, sr=SAMPLE_RATE)
    load(duration=1)  # It imports and compiles on its first call.
    return load


def watch(paths):
    bundle, watch = Bundle.load(), emberwatch.watch
    return lambda: [deque(watch(bundle, path), 0) for path in paths]


def looks_in(path):
    events = emberwatch.watch(Bundle.load(), path)
    return [event.time_s for event in events if isinstance(event, emberwatch.Looked)]


def decode_for_watch(looks, converted):
    """Plain PyAV decodes each file's sound, and seeks to and decodes the frames of its `looks`.

    If `converted`, it also makes them 16 kHz mono, with our filter, and grey.
    """

    def decode(container, times):
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE, SAMPLE_RATE, FILTER)
        for frame in container.decode(audio=0) if container.streams.audio else ():
            if converted:
                resampler.resample(frame)
        for now in times:
            container.seek(now * av.time_base)
            frame = next((frame for frame in container.decode(video=0) if frame.time >= now), None)
            if frame and converted:
                frame.to_ndarray(format="gray")

    def work():
        for path, times in looks.items():
            with av.open(path) as container:
                decode(container, times)

    return work


def our_features(name, minutes):
    features = Features(Bundle.load(name).settings.features)
    return _on_each_minute(lambda samples: features.tensor(features.levels(samples)), minutes)


def librosa_features(name, minutes):
    """A log-mel spectrogram of the same shape."""
    import librosa

    own = Bundle.load(name).settings.features
    shape = {"n_fft": own.fft, "win_length": own.frame, "hop_length": own.hop, "n_mels": own.bands}
    shape |= {"sr": SAMPLE_RATE, "fmin": own.low_hz, "fmax": own.high_hz, "htk": True}

    def log_mel(samples):
        floats = samples / np.float32(32768)
        return librosa.power_to_db(librosa.feature.melspectrogram(y=floats, center=False, **shape))

    return _on_each_minute(log_mel, minutes, whole=True)


def _on_each_minute(work, minutes, whole=False):
    """We take 4 s at a time, as the detector does. librosa gets a whole minute at once."""
    parts = inputs.minute().reshape(1 if whole else 15, -1)
    work(parts[0])  # librosa compiles on its first call.
    return lambda: deque((work(part) for _ in range(minutes) for part in parts), 0)


def node(hours, folder):
    """The real detector, outbox and modem driver, on a simulated modem and clock.

    For ten minutes of each hour every score counts as fire, so that the camera, alarms, reminders
    and receipts are all at work.
    """
    import emberwatch.node.field  # noqa: F401  (So that all that a real node imports is counted.)
    from emberwatch.node.modem import Modem, Network
    from emberwatch.node.node import Node
    from emberwatch.node.outbox import Outbox
    from emberwatch.node.simulated_modem import SimulatedModem
    from emberwatch.radio.airtime import REGIONS
    from emberwatch.radio.message import Downlink, Uplink

    def serve(payload):
        if (uplink := Uplink.decode(payload)).kind == "alarm":
            air.queue_downlink(Downlink("receipt", uplink.sequence).encode())

    def rule(threshold):
        each = SensorRule(threshold=threshold, count=2)
        return RuleSettings(sound=each, picture=each)

    logging.disable()
    now, chance = 0, np.random.default_rng(0)
    sound = chance.normal(0, 2000, (60, SAMPLE_RATE)).astype(np.int16)
    air = SimulatedModem(lambda: now, serve, data_rate=5, loss=0.3)
    node = Node(
        Bundle.load().but(rule=rule(1 - 1e-9), sensitivities={"high": rule(1e-9)}),
        Outbox(folder / "outbox.sqlite"),
        Modem(lambda: air, Network(REGIONS["EU868"], "00" * 8, "00" * 16)),
        lambda _: chance.integers(0, 256, (240, 320), np.uint8),
    )

    def work():
        nonlocal now
        for now in range(1, hours * 3600 + 1):
            if now % 600 == 1:
                node.detector.set_sensitivity("high" if now % 3600 == 1 else "normal")
            node.step(now, node.detector.hear(sound[now % 60]))

    return work
