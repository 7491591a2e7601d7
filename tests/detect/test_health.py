from itertools import count

import numpy as np
import pytest

from emberwatch import Alarm, Fault, Recovered, Suspected
from emberwatch.detect.health import sound_symptom
from tests.detect.script import FIRE, Script, during, flickering, news, only, times, view

HOUR = 3600


def night(now):
    return view(0, 12, checksum=now)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [(None, "stalled"), (view(128, 129), "blank"), (view(0, 0), "blank"), (view(), "frozen")],
)
def test_a_broken_camera_is_a_fault_and_sound_carries_on(frame, reason):
    events = Script(during(200, 999), camera=frame).run(220, live=True)
    (fault,) = only(Fault, events)
    assert (fault.sensor, fault.reason) == ("picture", reason)
    assert fault.time_s <= 120
    assert times(Suspected, events) == [202]


@pytest.mark.parametrize("symptom", ["dead", "stalled"])
def test_a_broken_microphone_is_a_fault_and_the_camera_carries_on(symptom):
    events = Script(picture=during(200, 999), symptom=symptom).run(220)
    (fault,) = only(Fault, events)
    assert (fault.sensor, fault.reason) == ("sound", symptom)
    assert fault.time_s <= 120
    assert times(Suspected, events) == [214]


def test_a_camera_that_breaks_in_a_fire_does_not_veto_it():
    events = Script(during(100, 999), camera=lambda now: view() if now < 50 else None).run(200)
    assert [kind for kind, _ in news(events)] == [Fault, Suspected]
    assert times(Suspected, events)[0] <= 130


def test_a_microphone_that_keeps_dropping_out_does_not_veto_a_fire():
    def symptom(now):
        return "stalled" if now < 300 and now % 6 == 0 else None

    events = Script(FIRE, during(100, 150), symptom).run(330)
    assert news(events) == [(Fault, 30), (Suspected, 114), (Recovered, 314)]


def test_a_camera_that_loses_every_other_frame_still_confirms():
    frames = count()
    script = Script(FIRE, FIRE, camera=lambda now: flickering(now) if next(frames) % 2 else None)
    assert [kind for kind, _ in news(script.run(40))] == [Alarm]


def test_a_still_in_a_recording_is_not_frozen():
    assert news(Script(camera=view()).run(2 * HOUR)) == []


def test_a_night_is_no_fault_but_a_day_of_darkness_is():
    events = Script(camera=night).run(25 * HOUR, live=True)
    (fault,) = only(Fault, events)
    assert (fault.reason, fault.time_s // HOUR) == ("dark", 24)


@pytest.mark.parametrize("start", [1, 59, 61, 1000, 1021])
@pytest.mark.parametrize(
    ("frame", "reason"), [(None, "stalled"), (view(0, 0), "blank"), (view(checksum=-1), "frozen")]
)
def test_a_live_camera_that_nothing_wakes_is_a_fault_within_two_minutes(frame, reason, start):
    script = Script(camera=lambda now: flickering(now) if now < start else frame)
    (fault,) = only(Fault, script.run(start + 120, live=True))
    assert fault.reason == reason


@pytest.mark.parametrize("level", [0, 16])
def test_a_night_that_the_camera_clamps_to_black_is_no_fault_even_after_a_lost_frame(level):
    def camera(now):
        if now < 600:
            return flickering(now) if now < 300 else night(now)
        return None if HOUR <= now < HOUR + 10 else view(level, level)

    assert news(Script(camera=camera).run(16 * HOUR, live=True)) == []


def test_a_camera_that_starts_in_pure_black_recovers_at_the_first_glimmer():
    script = Script(camera=lambda now: night(now) if now == 100 else view(0, 0))
    assert news(script.run(HOUR, live=True)) == [(Fault, 20), (Recovered, 100)]


def test_a_fire_at_night_is_an_alarm():
    def camera(now):
        return night(now) if now < HOUR else flickering(now)

    fire = during(HOUR, 2 * HOUR)
    assert news(Script(fire, fire, camera=camera).run(HOUR + 30)) == [(Alarm, HOUR + 14)]


def test_a_short_dropout_is_no_fault_and_a_long_one_recovers():
    assert news(Script(symptom=during(10, 20, "stalled", None)).run(100)) == []
    events = Script(FIRE, during(60, 999), during(0, 50, "dead", None)).run(100)
    assert [kind for kind, _ in news(events)] == [Fault, Recovered, Alarm]


def test_a_stuck_microphone_is_dead_and_the_quietest_forest_is_not():
    assert sound_symptom(np.zeros(100, np.int16)) == "dead"
    assert sound_symptom(np.full(100, -32768, np.int16)) == "dead"
    assert sound_symptom(np.array([-1, 0, 1], np.int16)) is None
    assert sound_symptom(np.array([-32768, 32767], np.int16)) is None
