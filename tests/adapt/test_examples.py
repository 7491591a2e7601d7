from dataclasses import replace

import numpy as np
import pytest

from emberwatch.adapt.examples import stored_fires, with_examples
from emberwatch.adapt.sketches import likeness, sketch
from emberwatch.detect.bundle import Bundle
from emberwatch.errors import EmberwatchError
from tests.adapt.made import hum
from tests.media.files import noise


def test_examples_travel_with_the_bundle(original, adapted, tmp_path):
    original.but(description="changed").save(tmp_path)
    assert Bundle.load(tmp_path).examples == original.examples == adapted.examples
    assert stored_fires(adapted)["validation"].sound.shape == (400, 4, 16)
    (tmp_path / "examples.npz").unlink()
    assert Bundle.load(tmp_path).examples is None


def test_the_same_seed_gives_the_same_file_even_after_adapting(original, adapted, made_corpus):
    assert with_examples(adapted, made_corpus).examples == original.examples


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda b: replace(b, examples=None), "is missing"),
        (lambda b: replace(b, examples=b""), "is damaged"),
        (lambda b: replace(b, examples=b.examples[:2000] + b.examples[2100:]), "is damaged"),
        (lambda b: replace(b, picture_model=Bundle.load().picture_model), "other networks"),
        (lambda b: b.but(features=b.settings.features.but(step_db=1)), "other networks"),
    ],
)
def test_examples_that_cannot_be_trusted_are_refused(original, change, cause):
    with pytest.raises(EmberwatchError, match=f"{cause}.*--corpus"):
        stored_fires(change(original))


def test_a_likeness_keeps_the_pitch_and_the_crackles():
    def like(sound):
        return likeness(sketch(sound.astype(np.float32)), np.random.default_rng(0))

    assert 1000 <= np.abs(np.fft.rfft(like(hum(4, hertz=1300)))).argmax() / 4 <= 1750
    crackles = noise(4) / 50
    crackles[np.arange(64_000) % 6400 < 64] *= 100
    moments = like(crackles).reshape(-1, 64).std(axis=1)
    assert np.sum(moments > moments.max() / 2) == 10
    assert like(crackles).std() == pytest.approx(crackles.std(), rel=0.2)
