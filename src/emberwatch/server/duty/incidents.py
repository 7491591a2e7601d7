"""Who is woken when: what opens or joins an incident, and what operators do with it."""

from math import cos, degrees, radians
from typing import Literal

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import contains_eager

from emberwatch.errors import EmberwatchError
from emberwatch.radio.message import Downlink
from emberwatch.server.duty import episodes, notices
from emberwatch.server.duty.places import EARTH_M, distance_m, place_of
from emberwatch.server.duty.shift import Shift
from emberwatch.server.duty.summary import CAUSES
from emberwatch.server.store.schema import Entry, Episode, Incident, Message, Node
from emberwatch.server.text import listed, moment

LATE_S = 60
MUTE_S = 3600  # As long as a node keeps a closed episode quiet.
UPDATE_EVERY_S = 300
NIGHT_H = 12  # For how long neighbours' false alarms count against them.

Outcome = Literal["fire", "false_alarm"]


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
    partners = _neighbours(
        shift,
        episode,
        (Episode.sound if sees else Episode.picture).is_not(None),
        Episode.muted_until.is_(None),
        ~Episode.ended | (Episode.last_at >= episode.first_at - LATE_S),
    )
    if partners and node.device in (wrong := _twice_wrong(shift, [episode, *partners])):
        partners = [partner for partner in partners if partner.node.device not in wrong]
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


def acknowledge(shift: Shift, incident: Incident, who: str) -> None:
    if incident.state == "open":
        incident.state, incident.acknowledged_at = "acknowledged", shift.now
        _log(shift, incident, f"Acknowledged by {who}")
        notices.stop_repeating(shift, incident)
        if incident.told_at is not None:
            news = notices.untold(shift, [incident])
            incident.tell_at = incident.told_at + UPDATE_EVERY_S if news else None


def close(shift: Shift, incident: Incident, outcome: Outcome, who: str) -> None:
    if incident.state == "closed":
        if incident.outcome != outcome:
            raise EmberwatchError(f"incident {incident.id} is already closed, with another outcome")
        return
    incident.state, incident.outcome, incident.closed_at = "closed", outcome, shift.now
    incident.tell_at, until = None, shift.now + MUTE_S
    notices.stop_repeating(shift, incident)
    for episode in incident.episodes:
        episode.muted_until = until
    # A node takes one downlink for each uplink, and a receipt may be behind these: so one each.
    for node, episode in {episode.node: episode for episode in incident.episodes}.items():
        if outcome == "fire" and not episode.ended:
            shift.tell_node(node, Downlink("close", episode.number))
        # Also after its end, as the node may learn from it; but not once its number may be reused.
        elif outcome == "false_alarm" and shift.now - episode.last_at <= episodes.FORGOTTEN_S:
            shift.tell_node(node, Downlink("dismiss", episode.number))
    verdict = outcome.replace("_", " ")
    _log(shift, incident, f"Closed as a {verdict} by {who}; muted until {moment(until)}")
    if incident.cause == "neighbours" and len(wrong := _twice_wrong(shift, incident.episodes)) > 1:
        text = (
            f"{listed(sorted(wrong.values()), 10)}: wrong twice, so for up to {NIGHT_H} hours one "
            "of them hearing while another sees wakes nobody. An alarm still does"
        )
        _log(shift, incident, text)


def _twice_wrong(shift: Shift, among: list[Episode]) -> dict[str, str]:
    """Names by device. Each shower makes a lamp look new, and is a new episode next door."""
    shift.db.flush()
    query = (
        select(Node.device, Node.name)
        .select_from(Episode)
        .join(Episode.node)
        .join(Episode.incident)
        .where(Episode.device.in_({episode.node.device for episode in among}))
        .where(Incident.cause == "neighbours", Incident.outcome == "false_alarm")
        .where(Incident.closed_at > shift.now - NIGHT_H * 3600)
        .group_by(Node.device, Node.name)
        .having(func.count(Incident.id.distinct()) >= 2)
    )
    return dict(shift.db.execute(query).all())


def _raise(
    shift: Shift, episode: Episode, cause: str, known: list[Episode], message: Message | None = None
) -> None:
    """Wakes people for `episode`, within a live incident if there is one near."""
    incident = episode.incident or _live_incident_near(shift, episode, known)
    text = f"{episode.node.name}: {CAUSES[cause]}"
    if incident is None:
        incident = Incident(
            state="open",
            cause=cause,
            late=bool(message and message.late),
            started_at=episode.first_at,
            opened_at=shift.now,
            tell_at=shift.now,
        )
        shift.db.add(incident)
        _log(shift, incident, text)
    else:
        incident.started_at = min(incident.started_at, episode.first_at)
        _report(shift, incident, text)
        if cause == "alarm" and incident.cause != "alarm":  # A first confirmation cannot wait.
            incident.cause, incident.tell_at = cause, shift.now
    episode.incident = incident


def _live_incident_near(shift: Shift, episode: Episode, known: list[Episode]) -> Incident | None:
    own = [e for e in known if e.node is episode.node and _near_in_time(shift, episode, e)]
    near = own + _neighbours(shift, episode, Episode.incident_id.is_not(None))
    return next((e.incident for e in near if e.incident and e.incident.state != "closed"), None)


def _near_in_time(shift: Shift, one: Episode, other: Episode) -> bool:
    gap = max(one.first_at, other.first_at) - min(one.last_at, other.last_at)
    return gap <= shift.settings.window_s


def _neighbours(shift: Shift, episode: Episode, *tests: ColumnElement[bool]) -> list[Episode]:
    """Other nodes' episodes within the radius and the window, nearest first."""
    if not (here := place_of(episode.node)):
        return []
    radius, window = shift.settings.radius_m, shift.settings.window_s
    north, east = here
    reach = degrees(radius / EARTH_M)
    width = reach / max(cos(radians(abs(north) + reach)), 1e-9)
    shift.db.flush()
    boxed = select(Node.device).where(
        Node.latitude.between(north - reach, north + reach),
        or_(
            *(Node.longitude.between(e - width, e + width) for e in (east - 360, east, east + 360))
        ),
        Node.device != episode.node.device,
    )
    query = (
        select(Episode)
        .join(Episode.node)
        .options(contains_eager(Episode.node))
        .where(Episode.device.in_(boxed), Episode.last_at >= episode.last_at - window)
        .where(Episode.first_at <= episode.last_at + window, *tests)
    )
    away = {e: distance_m(here, place_of(e.node) or here) for e in shift.db.scalars(query)}
    return sorted((e for e in away if away[e] <= radius), key=away.__getitem__)


def _report(shift: Shift, incident: Incident, text: str) -> None:
    """News for those who know of the incident. Until it is acknowledged, repeats carry it."""
    _log(shift, incident, text, untold=True)
    if incident.tell_at is None:
        incident.tell_at = (incident.told_at or 0) + UPDATE_EVERY_S


def _log(shift: Shift, incident: Incident, text: str, untold: bool = False) -> None:
    shift.db.add(Entry(incident=incident, at=shift.now, text=text, untold=untold))
