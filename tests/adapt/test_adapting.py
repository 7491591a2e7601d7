import numpy as np
import pytest

from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.branch import Branch, scores_of
from emberwatch.adapt.examples import stored_examples
from emberwatch.adapt.guard import Guard
from emberwatch.adapt.measures import wakes_per_hour
from emberwatch.adapt.site import SAMPLES, Site
from emberwatch.adapt.staging import Stage
from emberwatch.detect.events import Looked
from emberwatch.detect.scores import probability
from emberwatch.errors import EmberwatchError
from tests.adapt.made import alarms, events, hum, scene
from tests.media.files import noise


def site_of(bundle, sound):
    site = Site(bundle)
    site.hear([sound])
    return site


def worst_loss(bundle):
    cases = bundle.settings.provenance["adaptation"]["recall"]
    return round(max(case["before"] - case["after"] for case in cases), 4)


def test_the_site_stops_alarming_and_a_fire_there_does_not(original, adapted):
    later, fire = hum(30, seed=7), noise(30, seed=7)
    assert alarms(original, later)
    assert not alarms(adapted, later)
    assert alarms(original, fire, grey=30)
    assert not alarms(adapted, fire, grey=30)
    assert alarms(adapted, fire + later)


def test_the_record_holds_held_out_figures_and_every_case(adapted):
    record = adapted.settings.provenance["adaptation"]
    assert record["held_out"] == {
        "sound": {"seconds": 32, "wakes_per_hour": {"before": 900, "after": 0}},
        "picture": {"looks": 8, "confirming": {"before": 1, "after": 0}},
    }
    assert len({(c["place"], c["sensors"], c["sensitivity"]) for c in record["recall"]}) == 18
    assert worst_loss(adapted) <= 0.02


def test_held_out_sound_is_not_fitted(original):
    def learnt(held_out):
        site = site_of(original, np.concatenate([hum(64), held_out]))
        embeddings = site.sound.part(held=False)
        return embeddings.tobytes(), np.array(site.sound.samples("site", held_too=False)).tobytes()

    assert learnt(hum(32)) == learnt(noise(32))


def test_a_site_that_sounds_like_fire_costs_no_recall(original, made_corpus):
    """It is refused, or adapted so weakly that fire is still found."""
    for corpus in (None, made_corpus):
        try:
            result, refusal = adapt(original, site_of(original, noise(100, 5)), corpus), ""
        except EmberwatchError as error:
            result, refusal = original, str(error)
        assert "so like fire" in refusal or worst_loss(result) <= 0.02
        assert alarms(result, noise(30, seed=6))


def test_adapting_again_begins_from_the_original(original, adapted):
    again, first = (adapt(b, site_of(b, hum(100, hertz=3000))) for b in (adapted, original))
    assert again == first
    assert again.picture_model == original.picture_model


def test_the_guard_minds_a_loss_at_the_site_alone_and_at_any_sensitivity(original):
    fires = stored_examples(original).fires["validation"].embeddings
    faint = fires["sound"].copy()
    faint[..., 0], fires["sound"][..., 0] = -100, -100
    faint[:9, :, 0] = 100  # 9 of 400 are just over 2 points.
    veto = {"sound": Branch(np.eye(16, dtype=np.int8)[0], 0, 4)}

    def passes(bundle, here):
        places = {"anywhere": fires, "site": fires | {"sound": here}}
        return Guard(bundle, places, modelled=False).passes(veto)

    assert not passes(original, faint)
    rule = original.rule()
    deaf = original.but(rule=rule.but(sound=rule.sound.but(threshold=0.9999)))
    assert not passes(deaf, faint)
    assert passes(deaf.but(sensitivities={}), faint)
    faint[0] = faint[-1]
    assert passes(original, faint)


@pytest.mark.parametrize(
    ("sound", "threshold", "cause"),
    [
        (hum(40), probability(-120), "too little"),
        (hum(100), 0.9999, "nothing to learn"),
        (np.zeros(1_600_000, np.int16), 0.5, "no whole window"),
    ],
    ids=["short", "calm", "dead"],
)
def test_material_that_teaches_nothing_is_refused(original, sound, threshold, cause):
    rule = original.rule()
    bundle = original.but(rule=rule.but(sound=rule.sound.but(threshold=threshold)))
    with pytest.raises(EmberwatchError, match=cause):
        adapt(bundle, site_of(bundle, sound))


def test_wakes_are_those_of_the_detector(original):
    sound = np.concatenate([hum(7), noise(9), hum(11), noise(5)])
    site = site_of(original, sound)
    scores = scores_of(site.sound.part(held=False))
    rule = original.rule()
    rule = rule.but(
        sound=rule.sound.but(threshold=probability((scores.min() + scores.max()) / 2)),
        picture=rule.picture.but(threshold=0.9999),
    )
    looks = sum(isinstance(e, Looked) for e in events(original.but(rule=rule), sound, 100))
    assert 0 < looks * 3600 / 32 == wakes_per_hour(original.settings.features, rule, scores)


@pytest.mark.parametrize(("mood", "rare"), [("site", 90), ("calm", -90)])
def test_a_rare_nuisance_and_a_rare_calm_are_both_sampled(original, mood, rare):
    rule = original.rule()
    bundle = original.but(rule=rule.but(sound=rule.sound.but(threshold=0.5)))
    track = Site(bundle).sound
    for score in [-rare] * 1000 + [rare] * 100 + [-rare] * 1000:
        track.take(np.array([score], np.int8), np.array(score), begins_block=True)
    assert np.mean(np.equal(track.samples(mood, held_too=True), rare)) > 0.8


def test_modelled_fires_at_the_site_score_as_real_ones_do(original, made_corpus):
    site = Site(original)
    site.see(scene(30, seed) for seed in range(24))
    modelled, real = (
        Stage(site.examples, corpus, "validation", np.random.default_rng(0))
        .fires_at(site.picture, "calm")
        .mean(axis=(0, 1))
        for corpus in (None, made_corpus)
    )
    assert modelled == pytest.approx(real, abs=10)


def test_only_a_few_whole_windows_are_kept(original):
    assert len(site_of(original, hum(400)).sound.samples("site", held_too=True)) == SAMPLES
