import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch import (
    Alarm,
    Bundle,
    Detector,
    EmberwatchError,
    Fault,
    Heard,
    Recovered,
    Reminder,
    score_picture,
    score_sound,
)
from emberwatch.demo.scene import picture, sound
from emberwatch.detect.bundle import shipped_names
from emberwatch.detect.features import Features
from emberwatch.detect.network import Network
from emberwatch.detect.scores import HIGHEST, probability
from emberwatch.detect.settings import SensorRule
from tests.detect.script import PAPER, Script, news, only, times
from tests.media.files import RATE, bundle_with, noise

SOUND = np.concatenate([sound("rain", 5), sound("fire", 8)])
FRAME = picture("fire")
EAGER = bundle_with(1e-9)


def camera(_time_s):
    return FRAME


@pytest.fixture(scope="module", params=shipped_names())
def bundle(request):
    return Bundle.load(request.param)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(SOUND)), max_size=30).map(sorted))
def test_any_chunking_gives_identical_events(bundle, cuts):
    whole, chunked = Detector(bundle, camera), Detector(bundle, camera)
    events = [event for chunk in np.split(SOUND, cuts) for event in chunked.hear(chunk)]
    assert events == whole.hear(SOUND)
    assert chunked.summary() == whole.summary()
    assert only(Heard, events) == list(score_sound(bundle, np.split(SOUND / 32768, cuts)))


def test_streamed_scores_are_those_of_whole_windows(bundle):
    features, network = Features(bundle.settings.features), Network(bundle.sound_model)
    heard = list(score_sound(bundle, [SOUND]))
    assert heard[0].time_s <= 4
    assert heard == list(score_sound(bundle, SOUND))
    for event in heard:
        window = SOUND[: event.time_s * RATE][-features.settings.window_samples :]
        assert event.score == probability(network(features(window)))


def test_floats_beyond_full_scale_are_clipped_and_nan_is_silence(bundle):
    wild = np.resize([np.inf, -1e300, np.nan, 0.5], 4 * RATE)
    tame = np.resize(np.array([32767, -32768, 0, 16384], np.int16), 4 * RATE)
    assert list(score_sound(bundle, [wild])) == list(score_sound(bundle, [tame]))


def test_input_of_the_wrong_kind_is_refused():
    for wrong in (np.zeros((9, 2), np.int16), np.zeros(9, np.int32), b"RIFF"):
        with pytest.raises(EmberwatchError, match="one channel of int16 or floats"):
            Detector(EAGER).hear(wrong)
    for wrong in (np.zeros((9, 9, 3), np.uint8), np.zeros((9, 9)), "fire.jpg"):
        with pytest.raises(EmberwatchError, match="uint8 grey"):
            score_picture(EAGER, wrong)
    with pytest.raises(EmberwatchError, match="a microphone or a camera"):
        Detector(EAGER, microphone=False)


def test_waiting_is_a_stall_and_no_window_spans_it():
    detector = Detector(bundle_with(1 - 1e-9))
    events = detector.hear(noise(5)) + detector.wait(40)
    assert (detector.faults, detector.seconds) == ({"sound": "stalled"}, 40)
    events += detector.hear(noise(4))
    assert news(events) == [(Fault, 26), (Recovered, 42)]
    assert times(Heard, events) == [4, 44]


def test_the_summary_says_why_silence_may_not_mean_no_fire():
    short, dead = Detector(EAGER), Detector(EAGER, camera)
    short.hear(noise(5))
    dead.hear(np.zeros(19 * RATE))
    assert (short.summary().missing, short.summary().too_short) == (("picture",), True)
    assert len(short.summary().notes) == 2
    assert dead.summary().notes == ("the sound was dead at the end",)


@pytest.mark.parametrize("microphone", [True, False])
def test_needed_seconds_are_just_enough(microphone):
    detector = Detector(EAGER, camera, microphone=microphone)
    events = detector.hear(noise(30)) if microphone else detector.wait(30)
    assert news(events)[0][1] == detector.needed_s


@given(
    st.booleans(),
    st.builds(
        SensorRule,
        threshold=st.floats(0.01, 0.99),
        alone=st.floats(0.01, 0.999),
        count=st.integers(1, 12),
        combine=st.sampled_from(["every", "mean"]),
    ),
    st.none() | st.floats(0.01, 0.999_999),
)
def test_the_least_input_is_what_the_clearest_fire_takes(sees, sound_rule, joint):
    rule = PAPER.but(
        sound=sound_rule, picture=PAPER.picture.but(count=1), joint=joint, look_every_s=2
    )
    clearest = probability(HIGHEST)
    events = Script(clearest, clearest).run(40, rule, camera=sees)
    assert news(events)[0][1] == Detector(EAGER.but(rule=rule), camera if sees else None).least_s


def test_input_that_could_have_been_a_fire_is_not_too_short():
    sound_rule = SensorRule(threshold=probability(HIGHEST // 2), count=6, combine="mean")
    detector = Detector(EAGER.but(rule=PAPER.but(sound=sound_rule)))
    detector.hear(noise(6))
    assert detector.summary().notes[1] == "too short for the rule, which needs at least 8 s"
    detector.hear(noise(2))
    assert not detector.summary().too_short
    assert "under 14 s" in detector.summary().notes[1]


def test_a_repeated_sensitivity_does_not_delay_the_alarm():
    detector, events = Detector(EAGER, camera), []
    for second in range(18):
        detector.set_sensitivity("normal")
        events += detector.hear(noise(1, second))
    assert (news(events), detector.episode) == ([(Alarm, 18)], 1)


def test_a_closed_episode_sends_no_reminder():
    for close, reminders in ((False, 1), (True, 0)):
        detector = Detector(EAGER, camera, microphone=False)
        detector.wait(20)
        if close:
            detector.close_episode()
        assert len(only(Reminder, detector.wait(400))) == reminders


def test_memory_does_not_grow():
    detector, chunk = Detector(EAGER, camera), noise(20)
    detector.hear(chunk)
    tracemalloc.start()
    try:
        held = []
        for _ in range(30):
            detector.hear(chunk)
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[-1] - held[4] < 50_000
