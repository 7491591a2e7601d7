import json

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from emberwatch.corpus.mixing import Recordings, draw_windows
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Features
from emberwatch.detect.network import Network
from emberwatch.detect.scores import STEPS_PER_LOGIT
from emberwatch.detect.sensors import as_samples
from emberwatch.firmware.graph import Graph
from emberwatch.media.sound import read_sound
from emberwatch.train import fitting, recipes
from emberwatch.train.fitting import Examples, Schedule
from emberwatch.train.picture_examples import varied_pictures
from emberwatch.train.quantising import quantise
from emberwatch.train.sound_examples import varied_sounds


def few(items, count=6):
    return [item for fire in (True, False) for item in [i for i in items if i.fire == fire][:count]]


def clicks(features, count, random):
    """Noise, of which every other window has loud frames in it."""
    tensors = random.integers(-20, 20, (count, features.window_frames, features.bands), np.int8)
    tensors[::2, ::13] += 60
    return Examples(tensors, (np.arange(count) % 2 == 0).astype(np.float32))


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_a_sound_network_learns_and_keeps_its_logits_in_int8(name):
    recipe, random = recipes.RECIPES[name].sound, np.random.default_rng(0)
    fitting.keras.utils.set_random_seed(0)
    model = recipe.listener.network(recipe.features)
    examples, held = clicks(recipe.features, 128, random), clicks(recipe.features, 32, random)
    fitting.fit(model, examples, Schedule(150, 3e-3, batch=8), random)
    fitting.level_odds(model, held)

    quantised = quantise(model, examples.tensors)

    network = Network(quantised)
    found = np.array([network(tensor) for tensor in held.tensors]) / STEPS_PER_LOGIT
    assert ((found > 0) == held.targets).all()
    assert found == pytest.approx(fitting.logits(model, held.tensors).clip(-8, 8), abs=0.3)
    assert Graph.read(quantised).layers  # It refuses what the microcontroller cannot run.


def test_narrowed_sound_is_like_a_recording_at_8_khz(corpus, tmp_path):
    settings = recipes.CRACKLE_FEATURES
    hiss = np.random.default_rng(0).normal(0, 0.05, 32_000)
    wavfile.write(tmp_path / "phone.wav", 8000, as_samples(hiss))
    recorded = Features(settings)(read_sound(tmp_path / "phone.wav")[: settings.window_samples])
    sounds = few(corpus.select("sound", "train"))

    def treble(narrow):
        made = varied_sounds(sounds, settings, 40, np.random.default_rng(0), narrow)
        return np.median(made.tensors[..., -1])

    assert treble(1) < (np.median(recorded[:, -1]) + treble(0)) / 2 < treble(0)


def test_default_hears_fires_recorded_at_8_khz(corpus, tmp_path):
    bundle = Bundle.load("default")
    features, network = Features(bundle.settings.features), Network(bundle.sound_model)
    heard = {False: [], True: []}
    for window in draw_windows(Recordings(corpus.select("sound", "validation")), 120, 0):
        halved = as_samples(resample_poly(window.samples / 32768, 1, 2))
        wavfile.write(tmp_path / "phone.wav", 8000, halved)
        samples = np.resize(read_sound(tmp_path / "phone.wav"), len(window.samples))
        heard[window.item.fire].append(network(features(samples)) >= 0)
    assert np.mean(heard[True]) > 0.75
    assert np.mean(heard[False]) < 0.2


def test_examples_depend_on_the_seed_alone(corpus):
    sounds, pictures = (few(corpus.select(sensor, "train")) for sensor in ("sound", "picture"))

    def made(seed):
        random = np.random.default_rng(seed)
        return (
            varied_sounds(sounds, recipes.CRACKLE_FEATURES, 40, random),
            varied_pictures(pictures, 200, random),
        )

    for first, again, other in zip(made(1), made(1), made(2), strict=True):
        assert np.array_equal(first.tensors, again.tensors)
        assert not np.array_equal(first.tensors, other.tensors)
        assert 0.3 < first.targets.mean() < 0.6


def test_the_command_writes_a_bundle_without_opening_the_test_split(emberwatch, corpus, tmp_path):
    for sensor, manifest in (("sound", "sound.csv"), ("picture", "pictures.csv")):
        rows = ["file,label,group,split", "absent,fire,a,test", "absent,no_fire,b,test"]
        for split in ("train", "validation"):
            rows += [
                f"{item.path},{'fire' if item.fire else 'no_fire'},{item.group},{split}"
                for item in few(corpus.select(sensor, split))
            ]
        (tmp_path / manifest).write_text("\n".join(rows))

    done = emberwatch(
        "train", "paper", "--corpus", tmp_path, "--out", tmp_path, "--effort", 0.001, "--json"
    )

    assert done.returncode == 0, done.stderr
    bundle = Bundle.load(json.loads(done.stdout)["bundle"])
    assert bundle.rule() == Bundle.load("paper").rule()
    assert bundle.settings.provenance["training"]["files"] == {"sound": 12, "picture": 12}
    assert Graph.read(bundle.picture_model).layers


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_a_shipped_bundle_follows_its_recipe(name):
    settings, recipe = Bundle.load(name).settings, recipes.RECIPES[name]
    assert settings.features == recipe.sound.features
    assert recipe.printed_rule in (None, settings.rule)
    for figures in settings.provenance["training"]["validation_balanced_accuracy"].values():
        assert figures["float"] - figures["int8"] <= 0.01
