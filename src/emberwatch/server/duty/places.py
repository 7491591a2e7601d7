"""Distances and centres on the globe."""

from collections.abc import Iterable
from math import asin, atan2, cos, degrees, dist, hypot, radians, sin

from emberwatch.server.store.schema import Node

EARTH_M = 6_371_000
Place = tuple[float, float]  # Latitude and longitude, in degrees.


def place_of(node: Node) -> Place | None:
    if node.latitude is None or node.longitude is None:
        return None
    return node.latitude, node.longitude


def distance_m(one: Place, other: Place) -> float:
    return 2 * EARTH_M * asin(min(dist(_vector(one), _vector(other)) / 2, 1))


def centre(weighted: Iterable[tuple[Place, float]]) -> Place:
    vectors = [[weight * part for part in _vector(place)] for place, weight in weighted]
    x, y, z = map(sum, zip(*vectors, strict=True))
    return round(degrees(atan2(z, hypot(x, y))), 6), round(degrees(atan2(y, x)), 6)


def _vector(place: Place) -> tuple[float, float, float]:
    north, east = map(radians, place)
    return cos(north) * cos(east), cos(north) * sin(east), sin(north)
