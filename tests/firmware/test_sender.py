"""The C messages, policy and sender against Python's."""

import ctypes as c
from dataclasses import astuple, fields
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch.detect.events import Alarm, Ended, Reminder, Suspected
from emberwatch.detect.scores import CERTAIN
from emberwatch.node.outbox import Outbox
from emberwatch.node.sender import Sender, Status
from emberwatch.radio import policy
from emberwatch.radio.airtime import REGIONS
from emberwatch.radio.layout import DOWNLINK, UPLINK
from emberwatch.radio.message import Downlink, MessageError, Uplink
from tests.firmware import host
from tests.firmware.models import bundle_with

SEQUENCE, EPISODE = 65_500, 250  # Both soon wrap.
ALARM = Alarm(0, 1, 0.9, 0.8)
STORED = (  # Format 1, holding that alarm.
    "01fb0000ddff0000000000000000000040b47200007ba00001fb2823401fddff000000000000000000000000"
    "000000000000000000000000ffffffff00000000000000000000000000000000ffffffff0000000000000000"
    "0000000000000000ffffffff0000000066d9a20e"
)


@pytest.fixture(scope="module")
def library(on_host):
    bundle = bundle_with()
    return on_host(bundle.but(sensitivities={"high": bundle.rule()}))


def faults(name):
    return st.sampled_from([f for f in host.FAULTS if f in host.FIELDS[name].values])


@settings(max_examples=300)
@given(
    st.fixed_dictionaries(
        {
            "kind": st.sampled_from(host.KINDS),
            "sound": st.none() | st.integers(0, CERTAIN),
            "picture": st.none() | st.integers(0, 200).map(lambda half: half * CERTAIN // 200),
            "sequence": st.integers(0, 2**20),
            "episode": st.integers(0, 2**10),
            "age_s": st.none() | st.integers(0, 2000) | st.integers(0, 2**31 - 1),
            "battery": st.none() | st.integers(0, 120),
            "sound_fault": faults("sound_fault"),
            "picture_fault": faults("picture_fault"),
            "sensitivity": st.sampled_from(host.SENSITIVITIES),
            "next_s": st.none() | st.integers(0, 200_000),
        }
    )
)
def test_uplinks_are_the_same_bytes(library, values):
    names = {"kind": host.KINDS, "sensitivity": host.SENSITIVITIES}
    names |= dict.fromkeys(["sound_fault", "picture_fault"], host.FAULTS)
    numbers = [
        names[f.name].index(value) if f.name in names else -1 if value is None else value
        for f in UPLINK[1:]
        for value in [values[f.name]]
    ]
    chances = {n: values[n] / CERTAIN for n in ("sound", "picture") if values[n] is not None}
    expected = Uplink(**values | chances).encode()
    payload = c.create_string_buffer(b"\xff" * len(expected), len(expected))
    host.inline(library, "encode", None)((c.c_int32 * len(numbers))(*numbers), payload)
    assert payload.raw == expected


def test_downlinks_are_read_or_refused_alike(library):
    decode, random = host.inline(library, "decode", c.c_bool), Random(0)
    for payload in (bytes([first]) + random.randbytes(n) for first in range(256) for n in range(5)):
        try:
            expected = astuple(Downlink.decode(payload))
        except MessageError:
            expected = None
        found = (c.c_int32 * 2)()
        known = decode(payload, c.c_size_t(len(payload)), found)
        assert ((DOWNLINK[1].values[found[0]], found[1]) if known else None) == expected


@settings(max_examples=300)
@given(
    st.builds(
        policy.Budget,
        st.integers(0, 10**6),
        st.integers(0, policy.LEGAL_BURST_US),
        st.integers(0, policy.FAIR_BURST_US),
    ),
    st.integers(0, 10**6),
    st.sampled_from([r.uplink_us(rate) for r in REGIONS.values() for rate in range(6)]),
    st.sampled_from(policy.Urgency),
    st.none() | st.integers(0, 20_000),
    st.integers(1, 40),
)
def test_the_policy_is_the_same(library, budget, now, airtime_us, urgency, since_s, tries):
    def call(name, *arguments):
        return host.inline(library, name)(*arguments)

    twin = (c.c_int32 * len(fields(budget)))(*astuple(budget))
    assert call("wait_s", twin, airtime_us, urgency) == budget.wait_s(airtime_us, urgency)
    assert call("pause_s", twin, airtime_us, urgency, -1 if since_s is None else since_s) == (
        policy.pause_s(budget, airtime_us, urgency, since_s)
    )
    assert call("retry_s", tries, airtime_us, now) == policy.retry_s(tries, airtime_us, now)
    assert call("resume_s", since_s or 0) == policy.resume_s(since_s or 0)
    call("spend", twin, airtime_us), budget.spend(airtime_us)
    call("refill", twin, now), budget.refill(now)
    assert tuple(twin) == astuple(budget)


class Air:
    """A network that loses some frames. The same frames meet the same fate in every run."""

    def __init__(self, seed=0, loss=0.0, rate=0, region="EU868"):
        self.random, self.loss, self.rate, self.region = Random(seed), loss, rate, region
        self.frames, self.queued, self.outcome = [], [], host.SENT

    def join(self, now):
        self.frames.append((now, "join"))
        return self.random.random() >= self.loss

    def send(self, now, payload):
        """Gives a downlink. A receipt comes with the next uplink that is heard, as in class A."""
        self.frames.append((now, uplink := Uplink.decode(payload)))
        if self.random.random() < self.loss:
            return b""
        answer = self.queued.pop(0).encode() if self.queued else b""
        if uplink.kind == "alarm":
            self.queued.append(Downlink("receipt", uplink.sequence))
        return answer

    def uplinks(self, kind=None):
        return [u for _, u in self.frames if u != "join" and kind in (None, u.kind)]


class Device(host.Board):
    def __init__(self, library, air, sensitivity="normal"):
        super().__init__(library)
        self.air, self.flash, self.stores, self.wakes = air, b"", 0, 0
        self.boot(sensitivity)

    def boot(self, sensitivity="normal"):
        self.library.emberwatch_sender_start(
            list(REGIONS).index(self.air.region),
            host.SENSITIVITIES.index(sensitivity),
            EPISODE << 16 | SEQUENCE,
        )

    def tell(self, report=None, status=Status()):  # noqa: B008
        news = host.News()
        news.status.sound_fault = host.FAULTS.index(status.sound_fault)
        news.status.picture_fault = host.FAULTS.index(status.picture_fault)
        if report:
            chances = [-1 if p is None else round(p * CERTAIN) for p in astuple(report)[2:4]]
            kind = host.KINDS.index(Uplink.of(report, 0).kind)
            news.report = host.Report(kind, report.episode % 256, *chances)
        self.mail[host.SENDER].append(host.Mail(host.NEWS, body=host.Body(news=news)))

    def run(self, seconds):
        """Up to the end, but nothing that is due at it."""
        self.end_ms = self.now_ms + 1000 * seconds
        while self.now_ms < self.end_ms:
            self.library.emberwatch_sender_run()

    def run_healthy(self, seconds):
        for _ in range(seconds // 600):
            self.tell()
            self.run(600)

    def orders(self):
        return [(mail.subject, mail.body.value) for mail in self.mail[host.LISTENER]]

    def pass_time(self, task, ms):
        self.now_ms, self.wakes = min(self.now_ms + ms, self.end_ms), self.wakes + 1

    def board_join(self):
        return self.air.join(self.now_ms // 1000)

    def board_data_rate(self):
        return self.air.rate

    def board_send(self, payload, size):
        if self.air.outcome == host.SENT:
            self.downlink = self.air.send(self.now_ms // 1000, c.string_at(payload, size))
        return self.air.outcome

    def board_receive(self, payload, most):
        c.memmove(payload, self.downlink, count := min(len(self.downlink), most))
        return count

    def board_store(self, record, size):
        self.flash, self.stores = c.string_at(record, size), self.stores + 1

    def board_load(self, record, most):
        c.memmove(record, self.flash, count := min(len(self.flash), most))
        return count

    def board_battery(self):
        return 77


class Python:
    """The Python sender on a link that takes no time, and with room for one alarm."""

    problem = None

    def __init__(self, air, file):
        self.air, self.file, self.now, self.news, self.status = air, file, 0, [], Status()
        self.outbox = Outbox(file)
        self.outbox.ledger.sequence, self.outbox.ledger.episode = SEQUENCE, EPISODE
        self.outbox.save()
        self.boot()

    def boot(self):
        self.outbox.close()
        self.outbox = Outbox(self.file, f"at {self.now}", self.now)
        self.sender, self.state = Sender(self.outbox, self, lambda: 77), "unjoined"
        self.episodes_before = self.outbox.ledger.episode

    def tell(self, report, status):
        self.status = status
        self.outbox.ledger.budget.refill(self.now)
        if isinstance(report, Alarm):
            waiting = self.outbox.waiting.values()
            self.outbox.save(done=[each for each in waiting if each.uplink.kind == "alarm"])
        if report:
            numbered = type(report)(0, report.episode + self.episodes_before, *astuple(report)[2:])
            self.sender.post(self.now, numbered)

    def run(self, seconds):
        for _ in range(seconds):
            frames = None
            while frames != len(self.air.frames):
                frames = len(self.air.frames)
                self.sender.step(self.now, self.status)
            self.now += 1

    @property
    def airtime_us(self):
        region = REGIONS[self.air.region]
        return region.join_us if self.state == "unjoined" else region.uplink_us(self.air.rate)

    def poll(self, now):
        news, self.news = self.news, []
        return news

    def send(self, payload):
        self.news += filter(None, ["sent", self.air.send(self.now, payload)])

    def join(self, urgent):
        self.state = "ready" if self.air.join(self.now) else "unjoined"

    def rejoin(self):
        self.state = "unjoined"


@pytest.mark.parametrize("seed", range(18))
def test_random_news_on_a_lossy_link_gives_pythons_frames_at_pythons_times(library, seed, tmp_path):
    random = Random(seed)
    air = {"loss": [0, 0.5, 0.85][seed % 3], "rate": [0, 0, 1, 3, 5, 7][seed // 3]}
    air["region"] = "US915" if seed % 7 == 6 else "EU868"
    nodes = Device(library, Air(seed, **air)), Python(Air(seed, **air), tmp_path / "outbox")
    episode, status = 1, Status()
    for _ in range(70):
        chances = random.randint(0, CERTAIN) / CERTAIN, random.choice([None, 0.835])
        reports = [kind(0, episode, *chances) for kind in (Alarm, Suspected)]
        reports += [Reminder(0, episode, *chances, True), Ended(0, episode, None, None)]
        report = random.choice(reports + [None] * [1, 30][seed % 2])
        episode += isinstance(report, Ended)
        if random.random() < 0.15:
            status = Status(random.choice([None, "dead"]), random.choice([None, "dark", "blank"]))
        seconds, cut = random.choice([1, 10, 100, 600, 600]), random.random() < 0.06
        for node in nodes:
            if cut:
                node.boot()
            node.tell(report, status)
            node.run(seconds)
    nodes[1].outbox.close()
    assert nodes[0].air.frames == nodes[1].air.frames
    assert len(nodes[0].air.frames) > 5


def test_an_alarm_outlives_power_cuts_within_the_legal_limit_until_its_receipt(library):
    device = Device(library, air := Air())
    device.run(1)
    air.loss = 1
    device.tell(ALARM)
    for _ in range(120):
        device.run(30)
        device.boot()
    region = REGIONS["EU868"]
    assert sum(region.join_us if f == "join" else region.uplink_us(0) for _, f in air.frames) < 36e6
    air.loss, air.frames = 0, []
    device.run_healthy(86_400)
    tries = air.uplinks("alarm")
    assert [(u.sequence, u.sound, u.age_s) for u in tries] == [(SEQUENCE + 2, 0.9, None)] * 2
    assert air.uplinks()[-1].kind == "heartbeat"


def test_an_alarm_wakes_the_sleeping_sender_at_once(library):
    class Woken(Device):
        def pass_time(self, task, ms):
            if self.now_ms:
                return super().pass_time(task, ms)
            self.now_ms = 77_500
            return self.tell(ALARM)

    Woken(library, air := Air()).run(80)
    assert [(now, uplink.kind, uplink.age_s) for now, uplink in air.frames[2:]] == [
        (77, "alarm", 0)
    ]


def test_frames_that_may_have_gone_count_as_airtime(library):
    class Failing(Device):
        def board_send(self, payload, size):
            super().board_send(payload, size)
            return host.FAILED

    device = Failing(library, air := Air())
    device.tell(ALARM)
    device.run_healthy(3600)
    assert 20e6 < len(air.frames) * REGIONS["EU868"].uplink_us(0) < 36e6


def test_a_quiet_day_stores_once_a_heartbeat_and_sleeps_between(library):
    device = Device(library, air := Air(rate=5))
    device.run_healthy(86_400)
    assert (len(air.frames), device.stores) == (97, 98)  # And once for the first promise.
    assert device.wakes <= 144 + 96


def test_a_refusing_modem_costs_neither_flash_nor_airtime_nor_the_alarm(library):
    device = Device(library, air := Air())
    air.outcome = host.REFUSED
    device.tell(ALARM)
    device.run_healthy(7200)
    assert device.stores == 3
    air.outcome = host.UNJOINED
    device.run(8)
    air.outcome = host.SENT
    device.run(60)
    assert [f if f == "join" else f.kind for _, f in air.frames] == ["join"] * 2 + ["alarm"] * 2


def test_a_silent_listener_is_reported_as_two_faults(library):
    device = Device(library, air := Air())
    device.run(1300)
    device.run_healthy(7200)
    faults = [(u.sound_fault, u.picture_fault) for u in air.uplinks()]
    assert faults == [(None, None), ("stalled", "stalled"), (None, None)]
    assert air.frames[2][0] == 1200


@pytest.mark.parametrize("command", sorted({*DOWNLINK[1].values} - {"receipt", "sensitivity"}))
def test_every_other_command_closes_its_episode(library, command):
    device = Device(library, air := Air())
    air.queued = [Downlink(command, (EPISODE + 9) % 256)]
    device.run(1)
    assert device.orders() == [(host.CLOSE, 9)]


def test_a_verdict_counts_only_after_the_receipt_of_that_episodes_alarm(library):
    device = Device(library, air := Air(rate=5))
    verdict = Downlink("dismiss", (EPISODE + ALARM.episode) % 256)
    air.queued = [verdict]
    device.tell(ALARM)
    device.run(60)
    assert device.orders() == []
    air.queued = [verdict]
    device.run(600)
    assert device.orders() == [(host.CLOSE, ALARM.episode)]


def test_a_sensitivity_reaches_the_listener_and_outlives_a_power_cut(library):
    device = Device(library, air := Air(rate=5))
    air.queued = [Downlink("sensitivity", n) for n in (1, 3, 60_000, 2)]
    for _ in range(5):
        device.run(600), device.tell(), device.run(300)
    assert set(device.orders()) == {(host.RULE, 2)}
    for configured, chosen in [("normal", "high"), ("high", "high"), ("normal", "normal")]:
        device.mail[host.LISTENER].clear()
        device.boot(configured)
        device.tell()
        device.run(600)
        assert air.uplinks()[-1].sensitivity == chosen
        assert ((host.RULE, 2) in device.orders()) == (chosen == "high")


def test_the_first_format_is_read_and_a_damaged_record_is_not(library):
    device = Device(library, Air(loss=1))
    device.tell(ALARM)
    device.run(1)
    stored = bytes.fromhex(STORED)  # But for the airtime in hand and the checksum.
    assert (device.flash[:20], device.flash[24:-4]) == (stored[:20], stored[24:-4])
    for flash, alarms in [(STORED, 1), (STORED.replace("2823", "2923"), 0), (STORED[:-2], 0)]:
        device.flash, device.air = bytes.fromhex(flash), Air()
        device.boot()
        device.run(1)
        assert len(device.air.uplinks("alarm")) == alarms
