"""Finds the episode that a message belongs to. Numbers wrap and restart, so they are not enough."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from emberwatch.radio.layout import SEQUENCES
from emberwatch.server.duty.repeats import AGE_ERROR, CLOCKS_S
from emberwatch.server.intake.dialects import Arrival
from emberwatch.server.store.schema import Episode, Message, Node

FORGOTTEN_S = 24 * 3600  # An episode that lasts sends something more often than this.


def recent(db: Session, arrivals: Sequence[Arrival], now: float) -> dict[str, list[Episode]]:
    """By device, oldest first: the episodes that these arrivals may bear on."""
    found = defaultdict[str, list[Episode]](list)
    times = (min(a.heard_at or now, now) - (a.uplink.age_s or 0) for a in arrivals)
    query = select(Episode).where(
        Episode.device.in_({arrival.device for arrival in arrivals}),
        Episode.last_at >= min(times, default=now) - FORGOTTEN_S,
    )
    for episode in db.scalars(query.options(joinedload(Episode.incident)).order_by(Episode.id)):
        found[episode.device].append(episode)
    return found


def file(db: Session, node: Node, message: Message, known: list[Episode]) -> Episode:
    """Puts `message` in its episode. A new one is added to `known`."""
    at = message.event_at
    episode = next((e for e in reversed(known) if e.number == message.episode), None)
    if episode is None or not _continues(episode, message, confirms(message, known)):
        for other in known:  # A node has one episode at a time, even if its end was lost.
            other.ended = other.ended or other.last_at < at
        episode = Episode(
            node=node, number=message.episode, sequence=message.sequence, first_at=at, last_at=at
        )
        db.add(episode)
        known.append(episode)
    message.part_of = episode
    if _is_ahead(episode, message):
        episode.sequence = message.sequence
    episode.first_at, episode.last_at = min(episode.first_at, at), max(episode.last_at, at)
    episode.sound = highest(episode.sound, message.sound)
    episode.picture = highest(episode.picture, message.picture)
    episode.alarm_received = episode.alarm_received or message.kind == "alarm"
    episode.ended = episode.ended or message.kind == "end"
    return episode


def confirms(message: Message, known: list[Episode]) -> bool:
    """Whether it tells of an alarm, and not only of one sensor that goes on after it.

    Rain can keep an alarm's reminders coming for hours, until the close has reached a slow node.
    """
    if message.kind == "reminder" and None in (message.sound, message.picture):
        return not any(e.alarmed and e.number == message.episode for e in known)
    return message.kind in ("alarm", "reminder")


def highest(*probabilities: float | None) -> float | None:
    return max((p for p in probabilities if p is not None), default=None)


def _continues(episode: Episode, message: Message, confirming: bool) -> bool:
    kind, at = message.kind, message.event_at
    if abs(at - episode.last_at) > FORGOTTEN_S or (kind == "alarm" and episode.alarm_received):
        return False
    # People closed what they knew, for a time. Anything more is news.
    worse = confirming and not episode.alarmed
    if episode.muted_until and (worse or (at > episode.muted_until and kind != "end")):
        return False
    if _is_ahead(episode, message):
        return not episode.ended and not (episode.alarmed and kind in ("alarm", "suspected"))
    # Behind in sequence: overtaken on its way if it is older too, or else the node began again.
    age = message.age_s
    older = age is None or at <= episode.last_at + CLOCKS_S + age * AGE_ERROR
    return older and message.sequence != episode.sequence


def _is_ahead(episode: Episode, message: Message) -> bool:
    return 0 < (message.sequence - episode.sequence) % SEQUENCES < SEQUENCES // 2
