"""The C listener and looker against the Python decider, on the same scripted senses."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np
import pytest

from emberwatch.detect.decider import Decider
from emberwatch.detect.events import Report
from emberwatch.detect.frames import SIDE, THUMBNAIL_SIDE, View, squash
from emberwatch.detect.health import sound_symptom
from emberwatch.detect.rule import Rule
from emberwatch.detect.scores import CERTAIN, probability
from emberwatch.detect.settings import SAMPLE_RATE, DutyCycle, RuleSettings, SensorRule
from emberwatch.radio.message import Uplink
from tests.firmware import host
from tests.firmware.models import bundle_with

PLAIN = RuleSettings(
    sound=SensorRule(threshold=0.8, count=2), picture=SensorRule(threshold=0.8, count=2)
)


def sound(*levels):
    """It stays at the first level until its last samples, so the whole step must be checked."""
    return np.int16([levels[0]] * (4 * SAMPLE_RATE) + list(levels))


ALIVE, FAINT, DEAD = sound(5, 900)[::-1].copy(), sound(-1, 0, 1), sound(-32768, -32767)


def view(darkest, brightest, seed=0, glow=0):
    pixels = np.random.default_rng(seed).integers(darkest, brightest + 1, (SIDE, SIDE), np.uint8)
    pixels[8:16, 8:16] = min(darkest + glow, brightest)
    limits = int(pixels.min()), int(pixels.max())
    return View(pixels, squash(pixels, THUMBNAIL_SIDE), *limits, hash(pixels.tobytes()))


CAMERAS = {
    "fire": [view(0, 255, seed, 40 * seed) for seed in range(5)],
    "lamp": [view(90, 130, seed, 3 * seed) for seed in range(5)],
    "frozen": [view(0, 255)],
    "blank": [view(90, 94), view(90, 94, 1), view(90, 95)],
    "dark": [view(0, 31), view(0, 31, 1), view(3, 3)],
    "stalled": [None],
    "loose": [None, view(0, 255), view(0, 255, 1), view(0, 9)],
}


@dataclass
class Moment:
    """What the senses hold at one tick, and the order that follows it."""

    samples: np.ndarray | None = None
    heard: int = 0
    view: View | None = None
    seen: int = 0
    order: str | None = None


def random_rule(random, step_s, window_s):
    def chance(low=-20, high=60):
        return probability(random.randint(low, high))

    def maybe(value):
        return random.choice([None, value])

    def sensor(combine):
        counts = [1, 1, 2, 3, 5, 64 if combine == "mean" else 4]
        more = {"alone": maybe(chance()), "strong": maybe(chance(10, 140)), "combine": combine}
        return SensorRule(threshold=chance(), count=random.choice(counts), **more)

    listen_s = window_s + step_s * random.randint(0, 3)
    return RuleSettings(
        sound=sensor(random.choice(["every", "mean"])),
        picture=sensor("every"),
        joint=maybe(chance(0, 140)),
        look_every_s=random.randint(1, 12),
        rest_s=maybe(random.randint(1, 60)),
        patrol_s=maybe(random.randint(1, 300)),
        stale_s=maybe(random.randint(1, 200)),
        duty=maybe(DutyCycle(listen_s=listen_s, period_s=listen_s + step_s * random.randint(0, 9))),
    )


def random_moments(random, count, step_s):
    """Spells of a few ticks to over an hour, in which each sense stays about the same."""

    def spells(choices):
        while True:
            yield from [random.choice(choices)] * int(math.exp(random.uniform(0, 8.5)) / step_s + 1)

    def score(around):
        return min(max(around + random.randint(-15, 15), -128), 127)

    pick = random.choice
    levels = [-125, -60, -10, 20, 45, 80, 125]
    senses = zip(
        spells([[ALIVE]] * 6 + [[FAINT], [DEAD], [None], [ALIVE] * 4 + [DEAD, None]]),
        spells(levels),
        spells([CAMERAS["fire"], CAMERAS["lamp"]] * 4 + list(CAMERAS.values())),
        spells(levels),
        strict=False,
    )
    orders = [None] * 1000 + ["close", "close", "close another", *host.SENSITIVITIES]
    return [
        Moment(pick(samples), score(heard), pick(views), score(seen), pick(orders))
        for _, (samples, heard, views, seen) in zip(range(count), senses, strict=False)
    ]


class Python:
    def __init__(self, bundle, moments):
        self.features, self.moments = bundle.settings.features, moments
        rules = {"normal": bundle.settings.rule, **bundle.settings.sensitivities}
        decider = Decider(self.features, rules["normal"], self, live=True)
        self.log, self.faults = [], []
        for self.moment in moments:
            now = decider.next_s
            for event in decider.tick():
                if isinstance(event, Report):
                    chances = (event.sound, event.picture)
                    chances = [-1 if p is None else round(p * CERTAIN) for p in chances]
                    self.log.append((now, Uplink.of(event, 0).kind, event.episode % 256, *chances))
            self.faults.append((decider.microphone.fault, decider.camera.fault))
            if self.moment.order == "close":
                decider.episodes.close(now)
            elif rules.get(self.moment.order, decider.rule.settings) is not decider.rule.settings:
                decider.rule = Rule(rules[self.moment.order])

    def listen(self, now):
        samples = self.moment.samples
        return "stalled" if samples is None else SYMPTOMS[id(samples)]

    def sound_score(self, now):
        self.log.append((now, "hears"))
        return self.moment.heard

    def view(self, now):
        self.log.append((now, "takes a frame"))
        return self.moment.view

    def picture_score(self, view):
        return self.moment.seen


SYMPTOMS = {id(samples): sound_symptom(samples) for samples in (ALIVE, FAINT, DEAD)}


class Device(host.Board):
    """Samples come in real time, and a look takes `look_ms` on another core."""

    def __init__(self, library, bundle, moments, look_ms=0):
        super().__init__(library)
        self.features, self.moments, self.look_ms = bundle.settings.features, moments, look_ms
        self.step_ms = 1000 * self.features.step_s
        self.log, self.told, self.episode = [], {}, 0
        self.on, self.read, self.unbroken, self.on_ms, self.ordered = False, 0, 0, 0, -1
        library.emberwatch_listener_start()
        for tick in range(1, len(moments)):
            library.emberwatch_listener_run()
            assert self.now_ms == tick * self.step_ms, "the listener lost its sense of time"
        self.pass_time(host.LISTENER, 1)

    @property
    def tick(self):
        return self.now_ms // self.step_ms

    def board_microphone(self, on):
        self.on, self.read = on, self.now_ms * SAMPLE_RATE // 1000

    def board_samples(self, pointer, most):
        step = self.features.step_samples
        tick, done = divmod(self.read, step)
        count = min(self.now_ms * SAMPLE_RATE // 1000 - self.read, most, step - done)
        self.read += count
        if not count or (samples := self.moments[tick + 1].samples) is None:
            return 0
        start = done if samples is ALIVE else len(samples) - step + done
        pointer[0] = samples.ctypes.data + 2 * start
        return count

    def sound_reset(self):
        self.unbroken = 0

    def sound_push(self, samples, count):
        self.unbroken += count

    def sound_score(self):
        whole = self.unbroken >= self.features.window_samples
        whole &= self.unbroken % self.features.step_samples == 0
        self.log.append((self.now_ms // 1000, "hears" if whole else "hears a broken window"))
        return self.moments[self.tick].heard

    def board_frame(self):
        self.log.append((self.asked.time_s, "takes a frame"))
        self.moment = self.moments[self.asked.time_s // self.features.step_s]
        return self.moment.view and self.moment.view.pixels.ctypes.data

    def picture_score(self, pixels):
        return self.moment.seen

    def board_wake(self, task, mail):
        super().board_wake(task, mail)
        if task == host.SENDER:
            mail = self.mail[task].pop()
            report, status = mail.body.news.report, mail.body.news.status
            self.told[mail.time_s] = (
                host.FAULTS[status.sound_fault],
                host.FAULTS[status.picture_fault],
            )
            if report.kind:
                self.episode = report.episode
                what = host.KINDS[report.kind], report.episode, report.sound, report.picture
                self.log.append((mail.time_s, *what))

    def pass_time(self, task, ms):
        wake_ms = min(self.now_ms + ms, (self.tick + 1) * self.step_ms)
        if self.mail[host.LOOKER]:
            self.asked = self.mail[host.LOOKER][0]
            if (done_ms := 1000 * self.asked.time_s + self.look_ms) <= wake_ms:
                self.asked, self.now_ms = self.mail[host.LOOKER][-1], max(done_ms, self.now_ms)
                self.library.emberwatch_looker_run()
                return
        if self.ordered < self.tick and (order := self.moments[self.tick].order):
            self.ordered = self.tick
            self.mail[task].append(
                host.order(host.CLOSE, self.episode + (order != "close"))
                if order.startswith("close")
                else host.order(host.RULE, host.SENSITIVITIES.index(order))
            )
            return
        self.on_ms += self.on * (wake_ms - self.now_ms)
        self.now_ms = wake_ms

    def news(self):
        return [(now, kind) for now, kind, *more in self.log if more]


def until_the_last_tick(log, moments, step_s):
    return [entry for entry in log if entry[0] < (len(moments) - 1) * step_s]


@pytest.mark.parametrize("seed", range(16))
def test_random_rules_decide_as_in_python(on_host, seed):
    random = Random(seed)
    window_s, step_s = [(4, 4), (4, 2), (2, 2), (3, 1)][seed % 4]
    normal, *others = (random_rule(random, step_s, window_s) for _ in range(3 - seed % 3 // 2))
    bundle = bundle_with(window_s=window_s, step_s=step_s)
    bundle = bundle.but(rule=normal, sensitivities=dict(zip(["high", "low"], others, strict=False)))
    moments = random_moments(random, 6000, step_s)
    for moment in moments:  # An order that comes after a slow look would find samples gone by.
        moment.order = moment.order if seed < 12 else None
    python = Python(bundle, moments)
    device = Device(on_host(bundle), bundle, moments, 0 if seed < 12 else 1000 * step_s - 1)

    assert until_the_last_tick(device.log, moments, step_s) == until_the_last_tick(
        python.log, moments, step_s
    )
    told = (None, None)
    for tick, faults in enumerate(python.faults[:-1]):
        told = device.told.get(tick * step_s, told)
        assert told == faults, tick
    kinds = Counter(kind for _, kind in device.news())
    assert 0 < kinds["end"] <= kinds["alarm"] + kinds["suspected"], "the script must bite"


@pytest.fixture(scope="module")
def built(on_host):
    duty = PLAIN.but(duty=DutyCycle(listen_s=4, period_s=40))
    bundle = bundle_with(window_s=4, step_s=4).but(rule=PLAIN, sensitivities={"low": duty})
    return on_host(bundle), bundle


@pytest.fixture
def plain(built):
    return partial(Device, *built)


def steady(count, samples=ALIVE, heard=90, camera="fire", seen=90):
    views = CAMERAS[camera]
    return [Moment(samples, heard, views[tick % len(views)], seen) for tick in range(count)]


@pytest.mark.parametrize(
    ("senses", "look_ms", "faults"),
    [
        ({"samples": None}, 0, ("stalled", None)),
        ({"samples": DEAD}, 0, ("dead", None)),
        ({"camera": "stalled"}, 0, (None, "stalled")),
        ({"camera": "frozen", "seen": -90}, 0, (None, "frozen")),
        ({}, 10**9, (None, "stalled")),
    ],
)
def test_a_broken_sensor_or_a_stuck_looker_does_not_veto_a_fire(plain, senses, look_ms, faults):
    device = plain(steady(30, **senses), look_ms=look_ms)
    assert [kind for _, kind in device.news()] == ["suspected"]
    assert list(device.told.values())[-1] == faults
    assert sum(kind == "hears" for _, kind, *_ in device.log) == (0 if faults[0] else 29)


def test_looks_that_are_often_too_late_still_raise_the_alarm(plain):
    assert [kind for _, kind in plain(steady(30), look_ms=5000).news()] == ["alarm"]


def test_only_a_whole_day_of_darkness_is_a_fault(plain):
    device = plain(steady(22_000, heard=-90, camera="dark"))
    assert min(now for now, faults in device.told.items() if faults[1] == "dark") == 86_400
    assert max(np.diff(list(device.told))) <= 604


def test_a_duty_cycle_turns_the_microphone_off(plain):
    moments = steady(1001, heard=-90)
    moments[0].order = "low"
    assert plain(moments).on_ms == pytest.approx(400_000, abs=10)


class Unsteady(host.Board):
    """A microphone that runs at `speed`, and gives nothing during `gap_ms`."""

    def __init__(self, library, speed, gap_ms):
        super().__init__(library)
        self.speed, self.gap_ms, self.waiting, self.pushed = speed, gap_ms, 0, 0

    def pass_time(self, task, ms):
        passed = min(ms, 100)
        self.now_ms += passed
        if self.now_ms not in self.gap_ms:
            self.waiting += round(passed * self.speed * SAMPLE_RATE / 1000)

    def board_microphone(self, on):
        assert on

    def board_samples(self, pointer, most):
        pointer[0], count = ALIVE.ctypes.data, min(self.waiting, most)
        self.waiting -= count
        return count

    def sound_reset(self):
        self.pushed = 0

    def sound_push(self, samples, count):
        self.pushed += count

    def sound_score(self):
        return -90 if self.pushed % (4 * SAMPLE_RATE) == 0 else 0


@pytest.mark.parametrize("speed", [0.98, 1, 1.02])
@pytest.mark.parametrize("gap_ms", [range(9_000, end) for end in range(10_500, 60_000, 7_300)])
def test_sound_that_stops_and_returns_within_steps_is_scored_again(built, speed, gap_ms):
    library, _ = built
    board = Unsteady(library, speed, gap_ms)
    library.emberwatch_listener_start()
    scores = [library.emberwatch_listener_run() for _ in range(30)]
    assert set(scores) == {-90, -(2**15)}
    assert scores.count(-90) >= 30 - len(gap_ms) / 4000 - 2
    assert board.now_ms == pytest.approx(120_000 / speed, abs=4000)
