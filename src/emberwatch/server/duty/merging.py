"""Makes one incident of several that have turned out to be the same fire."""

from collections.abc import Collection

from sqlalchemy import update

from emberwatch.server.duty.shift import Shift
from emberwatch.server.store.schema import Entry, Incident, Notice


def merge(shift: Shift, incidents: Collection[Incident]) -> Incident:
    """Keeps the oldest unacknowledged one, so that no merge can silence it, or else the oldest."""
    shift.db.flush()
    kept, *others = sorted(incidents, key=lambda incident: (incident.state != "open", incident.id))
    for other in others:
        if other.started_at < kept.started_at:
            kept.started_at, kept.late = other.started_at, other.late
        kept.opened_at = min(kept.opened_at, other.opened_at)
        if other.cause == "alarm" and kept.cause != "alarm":
            kept.cause, kept.tell_at = "alarm", shift.now
        kept.tell_at = min(filter(None, (kept.tell_at, other.tell_at)), default=None)
        for episode in list(other.episodes):
            episode.incident = kept
        for link in (Entry.incident_id, Notice.incident_id, Incident.merged_into):
            shift.db.execute(update(link.class_).where(link == other.id).values({link: kept.id}))
        other.state, other.tell_at, other.merged_into = "closed", None, kept.id
        shift.log(kept, f"Incident {other.id} grew together with this one", untold=True)
    return kept
