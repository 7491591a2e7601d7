"""Files to time things on."""

import wave

import av
import numpy as np
from PIL import Image

from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus.files import as_wav
from emberwatch.corpus.manifest import Corpus
from emberwatch.demo import scene
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.media.sound import read_sound

FRAMES_PER_S, GROUP = 30, 75  # A key frame every 2.5 s.


def minute(seed=0):
    return np.concatenate([scene.sound("quiet", 30, seed), scene.sound("rain", 30, seed)])


def wav(folder, seconds, times_rate=1, channels=1):
    """One minute of forest and rain, over and over."""
    path = folder / f"{seconds}-{times_rate}-{channels}.wav"
    samples, each_s = minute().repeat(times_rate * channels), SAMPLE_RATE * times_rate * channels
    with wave.open(str(path), "w") as file:
        file.setparams((channels, 2, SAMPLE_RATE * times_rate, 0, "NONE", ""))
        for start in range(0, seconds, 60):
            file.writeframesraw(samples[: (seconds - start) * each_s].tobytes())
    return path


def rain(folder, minutes):
    """The validation split's rain, over and over. Generated rain may leave nothing to learn."""
    sounds = Corpus.load(corpus_folders(None)).select("sound", "validation")
    samples = np.concatenate([read_sound(item.path) for item in sounds if item.kind == "rain"])
    path = folder / "rain.wav"
    path.write_bytes(as_wav(np.resize(samples, minutes * 60 * SAMPLE_RATE)))
    return path


def jpeg(folder):
    grey = scene.picture("fire")
    colour = Image.fromarray(np.dstack([grey, grey // 2, grey // 5])).resize((1280, 720))
    colour.save(path := folder / "fire.jpg")
    return path


def video(folder, seconds, sound):
    """720p H.264 of rain or fire, one group of frames over and over.

    Its `sound` is None, "rain" or "fire", in 48 kHz stereo AAC.
    """
    with av.open(path := folder / f"{seconds}-{sound}.mp4", "w") as container:
        options = {"preset": "veryfast"}
        track = container.add_stream("libx264", FRAMES_PER_S, options, width=1280, height=720)
        aac = sound and container.add_stream("aac", 48_000, layout="stereo", bit_rate=128_000)
        pictures = (scene.picture(sound or "rain", number) for number in range(GROUP))
        frames = [av.VideoFrame.from_ndarray(picture, "gray") for picture in pictures]
        group = [packet for frame in (*frames, None) for packet in track.encode(frame)]
        samples = scene.sound("fire", 60) if sound == "fire" else minute()
        parts = np.split(samples, 60 * FRAMES_PER_S // GROUP)
        for number, start in enumerate(range(0, FRAMES_PER_S * seconds, GROUP)):
            for packet in group:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = track, packet.time_base
                copy.pts, copy.dts = packet.pts + start, packet.dts + start
                copy.is_keyframe = packet.is_keyframe
                container.mux(copy)
            if aac:
                frame = av.AudioFrame.from_ndarray(parts[number % len(parts)][None], "s16", "mono")
                frame.sample_rate, frame.pts = SAMPLE_RATE, number * frame.samples
                container.mux(aac.encode(frame))
        if aac:
            container.mux(aac.encode(None))
    return path


def clips():
    (corpus,) = corpus_folders(None)
    return sorted((corpus / "clips").glob("*.mp4"))


def log(folder, rows):
    """A score a second, and sections of two minutes."""
    scores = np.random.default_rng(0).random(rows)
    lines = [f"{time},{score:.3f}\n" for time, score in enumerate(scores)]
    (folder / "log.csv").write_text("".join(["time_s,score\n", *lines]))
    lines = [f"{t},{t + 120},{'fire' if t % 240 else 'no_fire'}\n" for t in range(0, rows, 120)]
    (folder / "sections.csv").write_text("".join(["start_s,end_s,label\n", *lines]))
    return folder / "log.csv", folder / "sections.csv"


def unlike_files(folder, count, kind):
    """A `fire` folder of pictures of 320×240, or of sounds of 5 s."""
    random, fire = np.random.default_rng(0), folder / f"{count} {kind}" / "fire"
    fire.mkdir(parents=True)
    for number in range(count):
        if kind == "sounds":
            noise = random.normal(0, 2000, 5 * SAMPLE_RATE).astype(np.int16)
            (fire / f"{number}.wav").write_bytes(as_wav(noise))
        else:
            blots = Image.fromarray(random.integers(0, 256, (12, 16), np.uint8))
            blots.resize((320, 240)).save(fire / f"{number}.jpg")
    return fire
