"""The whole node in QEMU: from a real film, through lost packets and power cuts, to `serve`."""

from pathlib import Path

import numpy as np
import pytest

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.events import Alarm, Report
from emberwatch.detect.scores import CERTAIN, HIGHEST, LOWEST
from emberwatch.detect.sensors import Ear
from emberwatch.evaluate import video
from emberwatch.evaluate.material import Material
from emberwatch.media.sound import read_sound
from emberwatch.media.video import open_video
from emberwatch.media.watching import watch
from emberwatch.radio.message import Uplink
from tests.firmware.host import KINDS
from tests.server.parts import Mosquitto, Peer, Served, until

SCORE_ERROR = 4  # The device's features may be a step from the host's, which moves a score.


def outline(reports, seconds):
    return [(r.time_s, Uplink.of(r, 0).kind) for r in reports if r.time_s < seconds]


def shifted(bundle, material, parts, by):
    score = Ear.score
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Ear, "score", lambda ear: min(max(score(ear) + by, LOWEST), HIGHEST))
        return video.expected(bundle, material, parts)


def stretch(bundle, material):
    """A quiet section and a fire, up to just after an alarm that does not hang on rounding."""
    parts = video.plan(material, 13, hour=False)
    quiet, fires = ([p for p in parts if p.section.fire == fire] for fire in (False, True))
    for pair in zip(quiet, fires, strict=True):
        reports = video.expected(bundle, material, pair)
        alarms = [r.time_s for r in reports if isinstance(r, Alarm)]
        if not (alarms and pair[0].seconds < alarms[0] < pair[0].seconds + 60):
            continue
        seconds = alarms[0] + 32
        others = (shifted(bundle, material, pair, by) for by in (-SCORE_ERROR, SCORE_ERROR))
        if all(outline(other, seconds) == outline(reports, seconds) for other in others):
            return pair, seconds
    pytest.fail("the bundle finds none of 13 fires for sure")


@pytest.mark.parametrize("name", ["paper", "default"])
def test_a_filmed_fire_reaches_the_server(name, build, corpus, program, tmp_path):
    bundle, material = Bundle.load(name), Material(corpus, "validation", 0)
    parts, seconds = stretch(bundle, material)
    video.write_video(material, parts, film := tmp_path / "film.mkv")
    read_sound(film).tofile(tmp_path / "sound")
    with open_video(str(film)) as camera:
        np.stack([camera(second) for second in range(seconds + 4)]).tofile(tmp_path / "frames")
    device = build(bundle)

    def power_on(seconds, to_lose):
        (tmp_path / "script").write_text(f"{seconds} {to_lose}")
        printed = device.run([Path(__file__).with_name("board.c")], tmp_path)
        lines = [line.split() for line in printed.splitlines()]
        frames = [(fate, bytes.fromhex(rest[1])) for fate, *rest in lines if fate != "report"]
        return (
            [tuple(map(int, rest)) for what, *rest in lines if what == "report"],
            [(fate, payload) for fate, payload in frames if Uplink.decode(payload).kind == "alarm"],
        )

    reports, tries = power_on(seconds, to_lose=1000)
    watched = [e for e in watch(bundle, film) if isinstance(e, Report) and e.time_s < seconds]
    assert [(time_s, KINDS[kind]) for time_s, kind, *_ in reports] == outline(watched, seconds)
    for (*_, sound, picture), report in zip(reports, watched, strict=True):
        assert sound / CERTAIN == pytest.approx(report.sound or 0, abs=0.08)
        assert picture == (-1 if report.picture is None else round(report.picture * CERTAIN))
    assert len(tries) >= 2

    # The fire has taken both sensors too.
    (tmp_path / "sound").unlink(), (tmp_path / "frames").unlink()
    _, later = power_on(120, to_lose=1)
    assert later[0][0] == "lost"
    assert len({Uplink.decode(payload).sequence for _, payload in tries + later}) == 1

    with (
        Mosquitto(program("mosquitto"), tmp_path) as broker,
        Served(tmp_path / "data", "--mqtt", broker.url) as served,
        Peer(broker.url, "emberwatch/+/down") as gateway,
    ):
        gateway.publish(*(("emberwatch/oak/up", p) for fate, p in later if fate == "heard"))
        (tmp_path / "downlink").write_bytes(until(lambda: gateway.received)[0].payload)
        assert len(until(lambda: served.items("incidents"))) == 1
        (message,) = served.items("messages")
    alarm = next(report for report in watched if isinstance(report, Alarm))
    assert (message["kind"], message["picture"]) == (
        "alarm",
        pytest.approx(alarm.picture, abs=0.01),
    )

    assert len(power_on(300, to_lose=0)[1]) == 1, "the receipt ends the retries"
    assert power_on(60, to_lose=0)[1] == [], "for good"
