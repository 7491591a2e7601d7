"""Which nodes' evidence lies near an episode."""

from math import cos, degrees, radians

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import contains_eager

from emberwatch.server.duty.places import EARTH_M, distance_m, place_of
from emberwatch.server.duty.shift import Shift
from emberwatch.server.store.schema import Episode, Node


def near(shift: Shift, episode: Episode, *tests: ColumnElement[bool]) -> list[Episode]:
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
