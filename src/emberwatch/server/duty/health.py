"""Keeps a dead node, or a dead server, from looking like a quiet forest."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload

from emberwatch.server.duty import incidents
from emberwatch.server.duty.shift import Shift
from emberwatch.server.duty.summary import UNMERGED
from emberwatch.server.intake.dialects import SIMULATED, Arrival
from emberwatch.server.store.schema import Episode, Incident, Node
from emberwatch.server.text import counted, listed, local, moment, span

GRACE_S = 60
OVERTAKEN_S = 600  # A message older than this is from a wrong clock, and still the newest.
BLINK_S = 15  # A shorter gap between patrols is no outage.
UNPROMISED_S = 8 * 3600  # Stands for the time to the next message, if a node does not say.
FLAT_PERCENT = 20
DEAF_S = 120  # Without intake, before people are told.
GATHER_S, TELL_EVERY_S = 300, 3600  # Nodes behind one dead gateway make one notice.
LOW_DISK_MB, TELL_DISK_EVERY_S = 500, 86400  # Two days of 10,000 nodes' heartbeats.
SILENT = "silent"
AT_ONCE = 500  # Nodes; the others wait for the next round.


@dataclass(frozen=True)
class Census:
    well: int
    troubled: int
    unheard: int
    unplaced: int

    @classmethod
    def of(cls, db: Session) -> "Census":
        heard = Node.heard_at.is_not(None)
        tests = (heard & (Node.trouble == ""), Node.trouble != "", ~heard, Node.latitude.is_(None))
        query = select(*(func.count().filter(test) for test in tests)).where(~Node.retired)
        return cls(*map(int, db.execute(query).one()))

    @property
    def total(self) -> int:
        return self.well + self.troubled + self.unheard


def note(shift: Shift, node: Node, arrival: Arrival, heard_at: float) -> bool:
    """Takes a node's state from its newest message. Says whether a sensor has just failed."""
    if 0 < (node.heard_at or 0) - heard_at < OVERTAKEN_S:
        return False
    uplink, before = arrival.uplink, _broken(node)
    node.heard_at, node.route = heard_at, arrival.route or node.route
    node.rssi, node.snr, node.battery = arrival.rssi, arrival.snr, uplink.battery
    node.sound_fault, node.picture_fault = uplink.sound_fault, uplink.picture_fault
    node.sensitivity = uplink.sensitivity
    if node.wanted_sensitivity == uplink.sensitivity:
        node.wanted_sensitivity = None
    node.retired = node.device.endswith(SIMULATED)
    if not node.retired:
        # Radio loses single messages, and the pause after one may be twice as long. The time
        # counts from now, as the later messages of a backlog are yet to be read.
        node.silent_at = shift.now + 3 * (uplink.next_s or UNPROMISED_S) + GRACE_S
    broken = _broken(node)
    flat = uplink.battery is not None and uplink.battery <= FLAT_PERCENT
    node.trouble = ", ".join([*map(" ".join, broken.items()), *["battery low"] * flat])
    if not node.trouble:
        node.told_trouble = ""
    return bool(broken.keys() - before.keys())


def resume(shift: Shift) -> None:
    """Intake is back. While no copy of the server listened, no node could be heard."""
    listened = shift.fact("listened_at", shift.now)
    if (gap := shift.now - listened.value) > BLINK_S:
        waiting = update(Node).where(Node.heard_at <= listened.value + BLINK_S)
        shift.db.execute(waiting.values(silent_at=Node.silent_at + gap))
    if gap > DEAF_S:
        body = (
            f"Nothing could be received for {span(gap)}, from {moment(listened.value)}. "
            "Nodes send their alarms again until these are received."
        )
        shift.post("health", "Emberwatch is listening again", body)
    listened.value = shift.now


def patrol(shift: Shift, intake_problem: str | None = None) -> None:
    """Does what is due by now. Call it every few seconds."""
    listened = shift.fact("listened_at", shift.now)
    if intake_problem is None:
        listened.value = shift.now
        _find_silent(shift)
        _tell_troubles(shift)
    elif shift.now - listened.value > DEAF_S:
        told = shift.fact("told_deaf_at")
        if shift.now - told.value >= TELL_EVERY_S or told.value < listened.value:
            told.value = shift.now
            body = (
                f"No alarm can reach us since {moment(listened.value)}. Broker: {intake_problem}."
            )
            shift.post("health", "Emberwatch is NOT listening", body)
    with suppress(OSError):  # Nothing that the disk says may hold up a fire's notices.
        _tell_low_disk(shift)
    _tell_digest(shift, listening=shift.now - listened.value <= DEAF_S)


def _broken(node: Node) -> dict[str, str]:
    faults = {"microphone": node.sound_fault, "camera": node.picture_fault}
    return {sensor: fault for sensor, fault in faults.items() if fault and fault != "absent"}


def _find_silent(shift: Shift) -> None:
    nodes = shift.db.scalars(select(Node).where(Node.silent_at <= shift.now).limit(AT_ONCE)).all()
    if not nodes:
        return
    known: dict[str, list[Episode]] = {node.device: [] for node in nodes}
    unsettled = select(Episode).where(Episode.device.in_(known), Episode.muted_until.is_(None))
    unsettled = unsettled.where(~Episode.ended | Episode.incident_id.is_not(None))
    for episode in shift.db.scalars(unsettled.options(joinedload(Episode.incident))):
        known[episode.device].append(episode)
    for node in nodes:
        node.silent_at, node.trouble = None, SILENT
        incidents.node_lost(shift, node, known[node.device], "silence")
    shift.db.flush()


def _tell_troubles(shift: Shift) -> None:
    fresh = (Node.trouble != Node.told_trouble) & ~Node.retired
    since, told = shift.fact("troubled_at"), shift.fact("told_troubles_at")
    if not shift.db.scalar(select(Node.device).where(fresh).limit(1)):
        since.value = 0
        return
    since.value = since.value or shift.now
    if shift.now >= max(since.value + GATHER_S, told.value + TELL_EVERY_S):
        query = select(Node.name, Node.trouble).where(fresh).order_by(Node.name)
        lines = [f"{name}: {trouble}" for name, trouble in shift.db.execute(query)]
        body = f"{listed(lines, 20, chr(10))}\n{_state(Census.of(shift.db))}"
        shift.post("health", f"Emberwatch: {counted(len(lines), 'node')} in trouble", body)
        shift.db.execute(update(Node).where(fresh).values(told_trouble=Node.trouble))
        since.value, told.value = 0, shift.now


def _tell_low_disk(shift: Shift) -> None:
    url = shift.db.get_bind().engine.url
    if url.get_backend_name() != "sqlite":  # Another database's disk cannot be seen from here.
        return
    free_mb = shutil.disk_usage(str(url.database)).free // 10**6
    if free_mb < LOW_DISK_MB:
        told = shift.fact("told_disk_at")
        if shift.now - told.value >= TELL_DISK_EVERY_S:
            told.value = shift.now
            body = (
                f"{free_mb} MB are left for the database. Once they are used, no alarm can reach "
                "you. Free some room, or start the server with --keep-heartbeats DAYS."
            )
            shift.post("health", "Emberwatch: the disk is nearly full", body)


def _tell_digest(shift: Shift, listening: bool) -> None:
    told, today = shift.fact("told_digest_at", shift.now), local(shift.now)
    hour = today.replace(hour=shift.settings.digest_hour, minute=0, second=0, microsecond=0)
    if told.value >= (hour if hour <= today else hour - timedelta(days=1)).timestamp():
        return
    db, census = shift.db, Census.of(shift.db)
    count = select(func.count(Incident.id)).where(UNMERGED)
    opened = db.scalar(count.where(Incident.opened_at > told.value)) or 0
    live = db.scalar(count.where(Incident.state != "closed"))
    body = (
        f"{_state(census)}\n{counted(opened, 'incident')} since the last digest; {live} not closed."
    )
    hears = listening and db.scalar(select(func.count(Node.silent_at)))
    shift.post("digest", f"Emberwatch {'is still watching' if hears else 'hears no node'}", body)
    told.value = shift.now


def _state(census: Census) -> str:
    return (
        f"Of {counted(census.total, 'node')}: {census.well} working, {census.troubled} in trouble, "
        f"{census.unheard} never heard; {census.unplaced} unplaced."
    )
