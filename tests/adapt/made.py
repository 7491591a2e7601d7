"""A small world that owes nothing to trained weights: fire hisses and glows; the site hums."""

import numpy as np
from PIL import Image

from emberwatch import Alarm, Detector
from emberwatch.detect.scores import probability
from emberwatch.detect.settings import RuleSettings, SensorRule
from tests.firmware.models import bundle_with
from tests.media.files import RATE, noise, write_sound


def hum(seconds, seed=0, hertz=1000):
    time = np.arange(seconds * RATE) / RATE
    tone = 3000 * (1 + 0.2 * np.sin(time + seed)) * np.sin(2 * np.pi * hertz * time)
    return (tone + noise(seconds, seed) / 100).astype(np.int16)


def scene(grey, seed):
    return np.random.default_rng(seed).integers(grey, grey + 40, (48, 64), np.uint8)


def events(bundle, sound, grey):
    return Detector(bundle, lambda _: scene(grey, 99)).hear(sound)


def alarms(bundle, sound, grey=210):
    return any(isinstance(event, Alarm) for event in events(bundle, sound, grey))


def eager_bundle():
    """Random weights, and thresholds that anything reaches."""

    def sound(net):
        net.pool("AVERAGE_POOL_2D", net.shape[1:3])
        net.conv(16, (1, 1), activation="NONE")

    def picture(net):
        net.pool("AVERAGE_POOL_2D", (24, 24))
        net.conv(16, (4, 4), padding="VALID", activation="NONE")

    eager = SensorRule(threshold=probability(-120), count=2)
    rule = RuleSettings(sound=eager, picture=eager)
    return bundle_with(sound, picture).but(rule=rule, sensitivities={"high": rule})


def write_corpus(folder):
    sounds, pictures = (["file,label,group,split"] for _ in range(2))
    for seed in range(48):
        fire, split = seed % 2 == 0, ("train", "validation")[seed // 2 % 2]
        rest = f"{'fire' if fire else 'no_fire'},{seed},{split}"
        write_sound(folder / f"{seed}.wav", noise(4, seed) if fire else hum(4, seed, 100 * seed))
        Image.fromarray(scene(210 if fire else seed, seed)).save(folder / f"{seed}.png")
        sounds.append(f"{seed}.wav,{rest}")
        pictures.append(f"{seed}.png,{rest}")
    # Whatever opened these would fail.
    sounds.append("absent.wav,fire,absent,test")
    pictures.append("absent.png,fire,absent,test")
    (folder / "sound.csv").write_text("\n".join(sounds))
    (folder / "pictures.csv").write_text("\n".join(pictures))
    return folder
