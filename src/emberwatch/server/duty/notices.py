"""Writes each incident's notices as they fall due."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select, update

from emberwatch.server.duty import summary
from emberwatch.server.duty.shift import Shift
from emberwatch.server.store.schema import Delivery, Entry, Incident, Notice
from emberwatch.server.text import listed

URGENT = ("incident", "repeat", "update")
UPDATE_EVERY_S = 300
AT_ONCE = 500  # Incidents; the others wait for the next round.


def announce(shift: Shift) -> None:
    shift.db.flush()
    query = summary.incidents().where(Incident.tell_at <= shift.now)
    due = shift.db.scalars(query.order_by(Incident.tell_at.desc()).limit(AT_ONCE)).all()
    if not due:
        return
    news = untold(shift, due)
    stop_repeating(shift, *due)  # So that they do not pile up for a dead destination.
    for incident in due:
        seen = summary.Summary.of(incident)
        lines, waiting = seen.lines(), incident.state == "open"
        if incident.told_at is None:
            kind, title = "incident", seen.headline
        elif waiting:
            kind, title = "repeat", f"Not acknowledged: {seen.headline}"
        else:
            kind, title = "update", f"Update: {seen.headline}"
        if entries := news[incident.id]:
            lines.append(listed([f"New: {entry.text}." for entry in entries], 10, "\n"))
        for entry in entries:
            entry.untold = False
        link = f"{(shift.settings.public_url or '').rstrip('/')}/incidents/{incident.id}"
        lines.append(f"{'Acknowledge' if waiting else 'See'} incident {incident.id}: {link}")
        shift.post(kind, title, "\n".join(lines), incident.id)
        incident.told_at = shift.now
        incident.tell_at = shift.now + shift.settings.repeat_s if waiting else None


def untold(shift: Shift, incidents: Sequence[Incident]) -> dict[int, list[Entry]]:
    news = defaultdict[int, list[Entry]](list)
    query = select(Entry).where(Entry.incident_id.in_([i.id for i in incidents]), Entry.untold)
    for entry in shift.db.scalars(query.order_by(Entry.id)):
        news[entry.incident_id].append(entry)
    return news


def stop_repeating(shift: Shift, *incidents: Incident) -> None:
    """Gives up on their repeats that are still unsent."""
    repeats = select(Notice.id).where(
        Notice.incident_id.in_([incident.id for incident in incidents]), Notice.kind == "repeat"
    )
    unsent = update(Delivery).where(Delivery.notice_id.in_(repeats), Delivery.due_at.is_not(None))
    shift.db.execute(unsent.values(due_at=None).execution_options(synchronize_session=False))


def test_words(who: str) -> tuple[str, str]:
    return "Emberwatch: a test", f"Sent by {who}. This is not an alarm."
