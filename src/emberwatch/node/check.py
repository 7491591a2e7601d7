"""Tries each part of a node, and says what to fix."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.detector import Detector
from emberwatch.detect.events import Heard
from emberwatch.detect.frames import Frame
from emberwatch.detect.health import CameraHealth
from emberwatch.detect.sensors import as_view
from emberwatch.errors import EmberwatchError
from emberwatch.media.sources import open_source
from emberwatch.node.config import NodeConfig
from emberwatch.node.field import POLL_S, open_link, open_outbox
from emberwatch.node.link import Link
from emberwatch.node.modem import Modem
from emberwatch.node.outbox import Outbox
from emberwatch.radio.message import Uplink
from emberwatch.radio.policy import Urgency, retry_s

LISTEN_S = 8
_CAMERA_FIXES = {
    "stalled": "gives no picture",
    "dark": "sees only darkness: take the cap off, or check again by day",
    "blank": "sees one flat grey: take the cap off, clear the lens, and point it at the scene",
    "frozen": "repeats one frame: restart the camera",
}


@dataclass(frozen=True)
class Finding:
    part: str
    ok: bool
    text: str


def check(file: Path, wait_s: float) -> Iterator[Finding]:
    """`wait_s` is how long the link may take."""
    config = NodeConfig.load(file)
    bundle = config.load_bundle()
    with closing(open_outbox(config)) as outbox:
        if file.stat().st_mode & 0o077:
            yield Finding("settings", False, f"others can read its keys: run chmod 600 {file}")
        trials: dict[str, Callable[[], str]] = {
            "microphone": lambda: _microphone(config.sound, bundle),
            "camera": lambda: _camera(config.camera),
            "battery": lambda: _battery(config),
            "link": lambda: _link(config, outbox, wait_s),
        }
        for part, trial in trials.items():
            try:
                yield Finding(part, True, trial())
            except EmberwatchError as error:
                yield Finding(part, False, str(error))


def _microphone(name: str | None, bundle: Bundle) -> str:
    if name is None:
        return "none, so this node can raise only `suspected`"
    detector = Detector(bundle.but(rule=bundle.rule().but(duty=None)))
    with open_source(name, None) as source:
        if source.problems:
            raise EmberwatchError(
                f"{source.problems[0]}: `arecord -L` lists the devices; join the group audio"
            )
        for events in source.drive(detector):
            if heard := [event for event in events if isinstance(event, Heard)]:
                found = f"hears; probability of fire {heard[0].score:.2f}"
                return "; ".join([found, *sorted(source.notes)])
            if detector.seconds >= LISTEN_S:
                break
    raise EmberwatchError("gives no sound, or pure silence: check its wiring, and run alsamixer")


def _camera(name: str | None) -> str:
    if name is None:
        return "none, so this node can raise only `suspected`"
    with open_source(None, name) as source:
        if source.problems:
            raise EmberwatchError(
                f"{source.problems[0]}: `v4l2-ctl --list-devices` lists them; join the group video"
            )
        assert source.camera
        health = CameraHealth(source.live_camera)
        frame: Frame | None = None
        for _ in range(2):  # It takes two to see that a camera is frozen.
            frame = source.camera(0)
            health.inspect(0, None if frame is None else as_view(frame))
    if frame is None or health.symptom:
        raise EmberwatchError(_CAMERA_FIXES[health.symptom or "stalled"])
    return f"sees {frame.shape[1]}×{frame.shape[0]} pixels"


def _battery(config: NodeConfig) -> str:
    if config.battery is None:
        return "no gauge, so messages will say unknown"
    if (percent := config.read_battery()) is None:
        raise EmberwatchError(f"{config.battery}: must be a file that holds a number from 0 to 100")
    return f"{percent:.0f}%"


def _link(config: NodeConfig, outbox: Outbox, wait_s: float) -> str:
    """Joins afresh, and sends a heartbeat that promises no next one."""
    with closing(open_link(config)) as link:
        modem = link if isinstance(link, Modem) else None
        if modem:
            modem.rejoin()
        payload = Uplink(
            "heartbeat", outbox.next_sequence(), battery=config.read_battery()
        ).encode()
        outbox.save()
        deadline, joins, join_at, sent = time.monotonic() + wait_s, 0, 0.0, False
        while (now := time.monotonic()) < deadline:
            sent |= "sent" in link.poll(now)
            if modem and sent and modem.can_confirm and not modem.acknowledged:
                sent = modem.acknowledged is None  # Else it was lost, and goes again.
            elif sent and modem:
                return (
                    f"joined as DevEUI {modem.device_eui} ({modem.firmware} firmware), "
                    "and sent a heartbeat: look for it on the server"
                )
            elif sent:
                return "the broker took a heartbeat: look for it on the server"
            elif link.state == "unjoined" and now >= join_at and _pay(outbox, link, now):
                joins += 1
                join_at = now + retry_s(joins, link.airtime_us, 0)
                link.join(urgent=True)
            elif link.state == "ready" and _pay(outbox, link, now):
                if modem:
                    modem.send(payload, confirmed=modem.can_confirm)
                else:
                    link.send(payload)
            time.sleep(POLL_S)
        raise EmberwatchError(_advice(link, modem, joins))


def _pay(outbox: Outbox, link: Link, now: float) -> bool:
    budget = outbox.ledger.budget
    budget.refill(int(now))
    if budget.wait_s(link.airtime_us, Urgency.OWED):
        return False
    budget.spend(link.airtime_us)
    outbox.save()
    return True


def _advice(link: Link, modem: Modem | None, joins: int) -> str:
    if modem is None:
        return f"{link.problem or 'the broker took no message'}: check mqtt.url"
    if modem.device_eui is None:
        return (
            f"{link.problem}: check lorawan.port, the wiring, and that you are in the group dialout"
        )
    if link.state != "busy" and not joins:
        return "the legal airtime is spent: check again in ten minutes"
    return (
        f"{link.problem or 'no gateway took a heartbeat'}: register DevEUI {modem.device_eui} on "
        "the network server with this join_eui and app_key; check the region, antenna and gateway"
    )
