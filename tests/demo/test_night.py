"""One night down the whole path: detector, outbox, modem, network, broker and server.

The lamp and the rain are the worst there can be, so that no model gets off by telling them from a
fire: the lamp is a still picture of flames, and the rain has a fire's very sound.
"""

from collections import Counter

import numpy as np
import pytest

from emberwatch.demo.station import Surroundings, surroundings
from emberwatch.detect.bundle import Bundle
from emberwatch.server.store.schema import Incident
from tests.demo.duty import Duty
from tests.server.parts import until

HOUR = 3600
STEP_S = 2
SF9, SF12 = 3, 0  # Data rates. At SF12 airtime runs out, and a close takes hours to arrive.
RAIN, LAMPS_ON, REBOOT, FIRE, DAWN = HOUR, HOUR + 600, 5 * HOUR, 9 * HOUR, 10 * HOUR
BURNT = FIRE + 90
SHOWERS = (FIRE - RAIN) // HOUR


def noisy(frame):
    random = np.random.default_rng(0)
    return [random.normal(frame, 1.5).clip(0, 255).astype(np.uint8) for _ in range(3)]


def shipped(bundle):
    return bundle


def jumpy(bundle):
    """Either sensor alone suspects at once, so neighbours surely hear and see together."""
    rule = bundle.rule()
    sound, picture = (each.but(strong=each.threshold) for each in (rule.sound, rule.picture))
    return bundle.but(rule=rule.but(sound=sound, picture=picture))


def play(wood, duty):
    """Gives how often each node obeyed each command."""
    quiet, fire = surroundings("quiet"), surroundings("fire")
    dark, lamp = noisy(quiet.frames[0] / 10), noisy(fire.frames[0])
    wet_lamp = noisy(0.8 * fire.frames[0] + 20)
    hut = wood.plant("Hut", 0, 0)  # Sees a lamp, which each shower makes look new.
    ford = wood.plant("Ford", 400, 0, SF9)  # Its neighbour hears showers, and at last burns.
    gate = wood.plant("Gate", 5000, 0, SF12)  # Far from both, with a lamp and steady rain.
    obeyed = Counter()
    for now in range(0, DAWN, STEP_S):
        lit, shower = now >= LAMPS_ON, RAIN <= now < FIRE and now % HOUR < 1800
        hut.around = Surroundings(quiet.sound, (wet_lamp if shower else lamp) if lit else dark)
        gate.around = Surroundings(
            fire.sound if now >= RAIN else quiet.sound, lamp if lit else dark
        )
        ford.around = Surroundings(fire.sound if shower else quiet.sound, dark)
        if now >= FIRE:
            ford.around = fire
        if now == REBOOT:
            ford.reboot()
        for name, station in wood.stations.items():
            if station is not ford or now < BURNT:
                obeyed.update((name, each.command) for each in station.step())
        duty.tick(STEP_S)
        if now % 60 == 0:
            duty.desk.patrol()
            answer(duty, real=now >= FIRE)
    return obeyed


def answer(duty, real):
    """The operator takes five minutes, and closes what is false."""
    for incident in duty.rows(Incident):
        if incident.state == "open" and duty.clock() - incident.opened_at >= 300:
            duty.acknowledge(incident.id)
            if not real:
                duty.close(incident.id)
                duty.settle()


def most_airtime_s(frames, window_s):
    return max(sum(us for at, us in frames if t <= at <= t + window_s) for t, _ in frames) / 1e6


@pytest.mark.parametrize("temper", [shipped, jumpy])
def test_a_night_wakes_people_for_the_fire_and_once_a_shower_at_most(grow, temper):
    wood = grow(temper(Bundle.load()))
    duty = Duty(wood)
    dusk = duty.clock()
    obeyed = play(wood, duty)
    told = [(n.at - dusk, n) for n in duty.notices()]
    until(lambda: Counter(wood.pager.titles) == Counter(n.title for n in duty.notices()))
    for at, notice in told:
        print(f"{at / 60:5.1f} min  {notice.title}")

    # Eight hours of lamps and rain: one alarm, and the neighbours once a shower at most.
    false = [notice.title for at, notice in told if at < FIRE]
    assert told[0][0] >= LAMPS_ON
    assert false.count("Fire alarm at Gate") == obeyed["Gate", "dismiss"] == 1
    assert len(false) == 1 + SHOWERS if temper is jumpy else len(false) <= 1 + SHOWERS

    # The fire is told before it takes the node, whose loss is told too.
    (alarm_s, alarm), (lost_s, lost), (_, trouble) = [each for each in told if each[0] >= FIRE]
    assert (alarm.kind, alarm.title) == ("incident", "Fire alarm at Ford")
    assert alarm_s < BURNT < lost_s <= BURNT + 900
    assert (lost.kind, lost.incident_id) == ("update", alarm.incident_id)
    assert "Ford fell silent" in lost.body
    assert trouble.body.startswith("Ford: silent")

    for name, station in wood.stations.items():
        frames = station.air.frames
        downlinks = sum(eui == station.eui for eui, _ in wood.network.downlinks)
        night_s = most_airtime_s(frames, DAWN)
        print(f"{name}: {len(frames)} frames, {night_s:.1f} s on the air, {downlinks} downlinks")
        assert most_airtime_s(frames, HOUR) <= 36  # The law's 1%.
        assert night_s <= 30  # A day's fair use, as are these:
        assert downlinks <= 10
