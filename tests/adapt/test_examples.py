from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.embedding import Embedder
from emberwatch.adapt.examples import stored_examples, with_examples
from emberwatch.adapt.site import Site
from emberwatch.adapt.sketches import likeness, sketch
from emberwatch.detect.bundle import Bundle
from emberwatch.errors import EmberwatchError
from tests.adapt.made import alarms, hum
from tests.media.files import noise


def test_examples_travel_with_the_bundle(original, adapted, tmp_path):
    original.but(description="changed").save(tmp_path)
    assert Bundle.load(tmp_path).examples == original.examples == adapted.examples
    assert stored_examples(adapted).fires["validation"].sound.shape == (400, 4, 16 + 1)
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
        stored_examples(change(original))


def test_a_bundle_that_0_1_0_adapted_still_runs_and_adapts():
    old = Bundle.load(Path(__file__).parent / "adapted-by-0.1.0")
    assert not alarms(old, hum(30))
    assert alarms(old, noise(30))

    site = Site(old)
    site.hear([hum(100, hertz=3000)])
    new = adapt(old, site)
    assert alarms(Bundle("bare", old.settings, *trained(old)), hum(30, hertz=3000))
    assert not alarms(new, hum(30, hertz=3000))
    assert alarms(new, noise(30) + hum(30, hertz=3000))
    assert alarms(new, noise(30), grey=30)  # The old picture branch is gone.
    assert new.examples == old.examples


def trained(bundle):
    return (head.grafted(None) for head in Embedder(bundle).heads.values())


def test_a_likeness_keeps_the_pitch_and_the_crackles():
    def like(sound):
        return likeness(sketch(sound.astype(np.float32)), np.random.default_rng(0))

    assert 1000 <= np.abs(np.fft.rfft(like(hum(4, hertz=1300)))).argmax() / 4 <= 1750
    crackles = noise(4) / 50
    crackles[np.arange(64_000) % 6400 < 64] *= 100
    moments = like(crackles).reshape(-1, 64).std(axis=1)
    assert np.sum(moments > moments.max() / 2) == 10
    assert like(crackles).std() == pytest.approx(crackles.std(), rel=0.2)
