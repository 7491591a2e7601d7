"""Who is woken when: what opens or joins an incident."""

from typing import Literal

from emberwatch.server.duty import episodes, neighbours
from emberwatch.server.duty.merging import merge
from emberwatch.server.duty.notices import UPDATE_EVERY_S
from emberwatch.server.duty.shift import Shift
from emberwatch.server.duty.summary import CAUSES
from emberwatch.server.store.schema import Episode, Incident, Message, Node

LATE_S = 60


def consider(shift: Shift, node: Node, message: Message, known: list[Episode]) -> None:
    """Weighs a new message of an episode. `known` holds the node's recent episodes."""
    episode = episodes.file(shift.db, node, message, known)
    if message.kind == "end" or episode.muted_until:
        return
    if episodes.confirms(message, known):
        if not episode.alarmed:
            episode.alarmed = True
            _raise(shift, episode, "alarm", known, message)
        return
    sees = (message.picture or 0) > (message.sound or 0)
    if not episode.incident and (message.sound_fault or message.picture_fault):
        # If it is the suspecting sensor's own fault, that came while the message waited.
        other = message.sound_fault if sees else message.picture_fault
        _raise(shift, episode, "unconfirmable" if other else "fault", known, message)
    # Neighbours that only hear share the same rain.
    partners = neighbours.near(
        shift,
        episode,
        (Episode.sound if sees else Episode.picture).is_not(None),
        Episode.muted_until.is_(None),
        ~Episode.ended | (Episode.last_at >= episode.first_at - LATE_S),
    )
    if partners:
        for member in (episode, *partners):
            if not member.incident:
                _raise(shift, member, "neighbours", known, message)


def node_lost(
    shift: Shift, node: Node, known: list[Episode], how: Literal["silence", "fault"]
) -> None:
    """A node fell silent or lost a sensor: if it had evidence, the fire may have taken it."""
    told = set()
    for episode in reversed(known):
        if (incident := episode.incident) is None:
            lasted = (node.heard_at or 0) - episode.last_at <= shift.settings.window_s
            if lasted and not episode.ended:
                _raise(shift, episode, how, known)
                told.add(episode.incident)
        elif incident.state != "closed" and incident not in told:
            told.add(incident)
            what = "fell silent" if how == "silence" else f"reports: {node.trouble}"
            _report(shift, incident, f"{node.name} {what}")


def _raise(
    shift: Shift, episode: Episode, cause: str, known: list[Episode], message: Message | None = None
) -> None:
    """Wakes people for `episode`, within the live incidents that are near: it makes them one."""
    text = f"{episode.node.name}: {CAUSES[cause]}"
    if not (near := _live_incidents_near(shift, episode, known)):
        incident = Incident(
            state="open",
            cause=cause,
            late=bool(message and message.late),
            started_at=episode.first_at,
            opened_at=shift.now,
            tell_at=shift.now,
        )
        shift.db.add(incident)
        shift.log(incident, text)
    else:
        incident = merge(shift, near)
        incident.started_at = min(incident.started_at, episode.first_at)
        _report(shift, incident, text)
        if cause == "alarm" and incident.cause != "alarm":  # A first confirmation cannot wait.
            incident.cause, incident.tell_at = cause, shift.now
    episode.incident = incident


def _live_incidents_near(shift: Shift, episode: Episode, known: list[Episode]) -> set[Incident]:
    own = [e for e in known if e.node is episode.node and _near_in_time(shift, episode, e)]
    near = [episode, *own, *neighbours.near(shift, episode, Episode.incident_id.is_not(None))]
    return {e.incident for e in near if e.incident and e.incident.state != "closed"}


def _near_in_time(shift: Shift, one: Episode, other: Episode) -> bool:
    gap = max(one.first_at, other.first_at) - min(one.last_at, other.last_at)
    return gap <= shift.settings.window_s


def _report(shift: Shift, incident: Incident, text: str) -> None:
    """News for those who know of the incident. Until it is acknowledged, repeats carry it."""
    shift.log(incident, text, untold=True)
    if incident.tell_at is None:
        incident.tell_at = (incident.told_at or 0) + UPDATE_EVERY_S
