"""Stores what has arrived, a batch at a time, and acts on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields

from sqlalchemy import select
from sqlalchemy.orm import joinedload

from emberwatch.radio.message import Downlink, Uplink
from emberwatch.server.duty import episodes, health, incidents, repeats
from emberwatch.server.duty.shift import Shift
from emberwatch.server.intake.dialects import Arrival, Skipped
from emberwatch.server.store.schema import Message, Node

COUNTERS = ("stored", "repeats", "foreign", "junk")
_UPLINK_FIELDS = [field.name for field in fields(Uplink)]


def record(shift: Shift, batch: Sequence[Arrival | Skipped]) -> None:
    db = shift.db
    counts = Counter[str](item for item in batch if isinstance(item, str))
    arrivals = [(item, repeats.identity(item)) for item in batch if isinstance(item, Arrival)]
    devices = {arrival.device for arrival, _ in arrivals}
    nodes = {n.device: n for n in db.scalars(select(Node).where(Node.device.in_(devices)))}
    recent = episodes.recent(db, [arrival for arrival, _ in arrivals], shift.now)
    known = defaultdict[str, list[Message]](list)
    alike = select(Message).where(Message.identity.in_({identity for _, identity in arrivals}))
    for message in db.scalars(alike.options(joinedload(Message.part_of))):
        known[message.identity].append(message)

    receipts: dict[tuple[Node, int], None] = {}  # One serves all the tries in a backlog.
    for arrival, identity in arrivals:
        device = arrival.device
        if not (node := nodes.get(device)):
            node = nodes[device] = Node(device=device, name=arrival.name or device)
            db.add(node)
        heard_at = min(arrival.heard_at or shift.now, shift.now)
        newly_broken = health.note(shift, node, arrival, heard_at)
        first = next((m for m in known[identity] if repeats.is_repeat(arrival, heard_at, m)), None)
        if newly_broken:  # Before the message, which may end the episode.
            incidents.node_lost(shift, node, recent[device], "fault")
        if first:
            counts["repeats"] += 1
            _note_repeat(first, arrival.uplink, heard_at)
        else:
            counts["stored"] += 1
            message = _message(arrival, identity, heard_at, shift.now)
            db.add(message)
            known[identity].append(message)
            if message.kind != "heartbeat":
                incidents.consider(shift, node, message, recent[device])
        if arrival.uplink.kind == "alarm" and not _fetches_receipt(arrival, first):
            receipts[node, arrival.uplink.sequence] = None
    for node, sequence in receipts:
        shift.tell_node(node, Downlink("receipt", sequence))
    for name, count in counts.items():
        shift.fact(name).value += count


def _fetches_receipt(arrival: Arrival, first: Message | None) -> bool:
    """By radio, a receipt waits for the next try. Only the one after shows that it was lost."""
    return arrival.network != "mqtt" and first is not None and first.repeats % 2 == 1


def _message(arrival: Arrival, identity: str, heard_at: float, now: float) -> Message:
    uplink = arrival.uplink
    event_at = heard_at - (uplink.age_s or 0)
    return Message(
        **{name: getattr(uplink, name) for name in _UPLINK_FIELDS},
        device=arrival.device,
        identity=identity,
        payload=uplink.encode().hex(),
        event_at=event_at,
        heard_at=heard_at,
        stored_at=now,
        late=uplink.age_s is None or now - event_at > incidents.LATE_S,
        repeats=0,
        network=arrival.network,
        frame_counter=arrival.frame_counter,
        session=arrival.session,
        rssi=arrival.rssi,
        snr=arrival.snr,
    )


def _note_repeat(first: Message, uplink: Uplink, heard_at: float) -> None:
    """A copy without a timestamp may have waited at the broker; its retry's age shows how long."""
    first.repeats += 1
    age = uplink.age_s or 0
    if first.event_at - (heard_at - age * (1 - repeats.AGE_ERROR)) > incidents.LATE_S:
        first.event_at, first.late = heard_at - age, True
        if episode := first.part_of:
            episode.first_at = min(episode.first_at, first.event_at)
            if (incident := episode.incident) and first.event_at < incident.started_at:
                incident.started_at, incident.late = first.event_at, True
