import json

import numpy as np
import pytest

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.detector import Detector
from emberwatch.detect.scores import probability
from emberwatch.detect.sensors import score_sound
from emberwatch.evaluate import video
from emberwatch.evaluate.cache import cache_folder, cached
from emberwatch.evaluate.logs import read_logged_sections
from emberwatch.evaluate.material import Material, Size
from emberwatch.evaluate.playback import Playback
from emberwatch.evaluate.scoring import Scores, score_steps
from emberwatch.evaluate.sections import play
from emberwatch.media.pictures import read_picture


@pytest.fixture(scope="module")
def material(small):
    return Material(small, "validation")


@pytest.mark.parametrize("name", ["paper", "default"])
def test_stored_scores_give_the_detectors_own_events(material, name):
    bundle = Bundle.load(name)
    for played in play(Scores(bundle, material, Size(2, 2)), "slideshow"):
        frames = [read_picture(item.path) for item in played.slides]
        detector = Detector(bundle, lambda time, frames=frames: frames[min(int(time // 30), 3)])
        events = detector.hear(material.sound(played.section))
        assert list(Playback(played.reel, bundle.rule()).events()) == events


@pytest.mark.parametrize("name", ["paper", "default"])
def test_sound_that_repeats_scores_as_if_it_were_all_heard(material, name):
    bundle = Bundle.load(name)
    samples = np.tile(material.sound(material.sections(1, 0)[0])[: 3 * 16_000], 12)
    heard = [event.score for event in score_sound(bundle, [samples])]
    assert [probability(s) for _, s in score_steps(bundle, samples)][-len(heard) :] == heard


def test_a_small_film_is_the_start_of_a_large_one(small, material):
    assert set(material.sections(2, 3)) < set(material.sections(5, 9))
    assert material.sections(2, 3) != Material(small, "validation", seed=1).sections(2, 3)


def test_scores_are_kept_for_another_rule_but_not_for_another_network(material):
    def computes(bundle):
        told = []
        assert Scores(bundle, material, Size(1, 0), told.append).steps
        return bool(told)

    paper = Bundle.load("paper")
    assert computes(paper)
    assert not computes(paper.but(rule=paper.rule().but(patrol_s=30)))
    assert computes(Bundle.load("paper-nn2"))


def test_a_damaged_cache_is_filled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cached("key", lambda: [1]) == cached("key", lambda: [2]) == [1]
    next(cache_folder().iterdir()).write_text("[1")
    assert cached("key", lambda: [3]) == [3]


def test_the_film_is_an_hour_with_smaller_flames_in_more_noise(material, tmp_path):
    parts = video.plan(material)
    video.write_labels(parts, tmp_path / "sections.csv")
    (tmp_path / "log.csv").write_text("time_s,score\n3599,1\n3600,1\n")
    sections = read_logged_sections(tmp_path / "log.csv", tmp_path / "sections.csv")
    assert [section.fire for section in sections] == [False, True] * 13
    assert sections[-1].scores == [1]
    low, mild, extreme = (
        [s.flame_area for p in parts for s in p.slides if s.fire and p.section.noise == noise]
        for noise in ("low", "mild", "extreme")
    )
    assert min(low) >= max(mild) >= min(mild) >= max(extreme)


@pytest.mark.parametrize("apart", [False, True])
def test_watch_agrees_with_the_evaluation(emberwatch, small_folder, material, tmp_path, apart):
    paper = Bundle.load("paper")
    rule = paper.rule()
    eager = {s: getattr(rule, s).but(threshold=0.3) for s in ("sound", "picture")}
    bundle = paper.but(rule=rule.but(**eager))
    bundle.save(tmp_path / "bundle")
    options = ("--bundle", tmp_path / "bundle", "--json")
    source = ("--corpus", small_folder, "--split", "validation", "--fire", 2, "--no-graded")
    filmed = emberwatch("film", tmp_path / "film", *source, *options, *["--apart"] * apart)
    watched = emberwatch("watch", *sorted((tmp_path / "film").glob("*.mkv")), *options)
    keys = ("source", "time_s", "sound", "picture")
    expected, seen = (
        [
            [line[key] for key in keys]
            for line in map(json.loads, run.stdout.splitlines())
            if line["event"] == "alarm"
        ]
        for run in (filmed, watched)
    )
    assert seen == expected != []
    if apart:
        times = [p.outcome.alarm_s for p in play(Scores(bundle, material, Size(2, 2)), "slideshow")]
        assert sorted(line[1] for line in seen) == sorted(t for t in times if t is not None)
