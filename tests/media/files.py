"""Writes the sound and video files that the tests read."""

from fractions import Fraction

import av
import numpy as np

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import RuleSettings, SensorRule

RATE = 16_000


def bundle_with(threshold):
    """The paper's networks and counts. At 1e-9 every score is fire, and at 1 - 1e-9 none is."""
    sound, picture = (SensorRule(threshold=threshold, count=count) for count in (2, 4))
    return Bundle.load("paper").but(rule=RuleSettings(sound=sound, picture=picture))


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 2000, round(seconds * RATE)).astype(np.int16)


def at_rate(samples, rate):
    """Ideal resampling, as floats in ±1."""
    length = len(samples) * rate // RATE
    return np.fft.irfft(np.fft.rfft(samples / 32768), length) * rate / RATE


def add_sound(container, codec, rate, channels=1):
    layout = {1: "mono", 2: "stereo", 6: "5.1"}.get(channels, f"{channels} channels")
    options = {"strict": "experimental"}
    return container.add_stream(codec, rate, options, layout=layout, bit_rate=64_000 * channels)


def sound_packets(track, rows, start_s=0):
    rows = np.atleast_2d(rows).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(rows.T.reshape(1, -1).copy(), "flt", track.cctx.layout.name)
    frame.sample_rate, frame.time_base = track.cctx.rate, Fraction(1, track.cctx.rate)
    frame.pts = round(start_s * track.cctx.rate)
    return track.encode(frame)


def write_sound(path, samples, codec="pcm_s16le", rate=RATE, gains=(1,)):
    with av.open(path, "w") as container:
        track = add_sound(container, codec, rate, len(gains))
        container.mux(sound_packets(track, np.outer(gains, at_rate(samples, rate))))
        container.mux(track.encode(None))
    return path


def clock_face(time_s):
    """A frame that shows its time, in tenths of a second, as twelve black or white bars."""
    bits = round(time_s * 10) >> np.arange(12) & 1
    return np.tile(np.repeat(bits * 255, 8), (64, 1)).astype(np.uint8)


def time_on(frame):
    return int((frame[32, 4::8] > 127) @ (1 << np.arange(12))) / 10


def tenths(seconds):
    return np.arange(round(seconds * 10)) / 10


def write_video(path, times, face=clock_face, sounds=(), prepare=None, start_s=0, **options):
    """H.264 with B-frames. `sounds` are pairs of a start time and samples."""
    with av.open(path, "w", container_options=options) as container:
        video = container.add_stream("libx264", 10, {"g": "30", "crf": "12", "preset": "veryfast"})
        video.cctx.height, video.cctx.width = face(0).shape[:2]
        video.cctx.time_base = Fraction(1, 1000)
        if prepare:
            prepare(video)
        codec = "pcm_s16le" if path.suffix in (".mkv", ".avi") else "aac"
        sound = add_sound(container, codec, RATE) if sounds else None
        packets = []
        for time_s in times:
            pixels = face(time_s)
            frame = av.VideoFrame.from_ndarray(pixels, "gray" if pixels.ndim == 2 else "rgb24")
            frame = frame.reformat(
                format=video.cctx.pix_fmt,
                dst_colorspace="itu709" if video.cctx.colorspace == 1 else "itu601",
                dst_color_range="JPEG" if video.cctx.color_range == 2 else "MPEG",
            )
            frame.pts, frame.time_base = round((start_s + time_s) * 1000), Fraction(1, 1000)
            packets += video.encode(frame)
        packets += video.encode(None)
        for at_s, samples in sounds:
            packets += sound_packets(sound, samples / 32768, start_s + at_s)
        packets += sound.encode(None) if sound else []
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def cut(path, share=0.6):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path
