"""An incident at a glance, for notices, pages and feeds."""

from dataclasses import dataclass

from sqlalchemy import Select, select
from sqlalchemy.orm import selectinload

from emberwatch.server.duty.episodes import highest
from emberwatch.server.duty.places import Place, centre, distance_m, place_of
from emberwatch.server.intake.dialects import SIMULATED
from emberwatch.server.store.schema import Episode, Incident, Node
from emberwatch.server.text import listed, moment, percent, span

CAUSES = {
    "alarm": "fire both heard and seen",
    "unconfirmable": "fire suspected, and the other sensor is faulty or absent",
    "silence": "fire suspected, then the node fell silent",
    "fault": "fire suspected, then a sensor failed",
    "neighbours": "fire heard by one node and seen by its neighbour",
}
REACH_M = 100  # Added to the nodes' spread: an assumption of how far one can sense a fire.
UNMERGED = Incident.merged_into.is_(None)


def incidents() -> Select[Incident]:
    """Incidents, loaded with all that a summary needs."""
    loading = selectinload(Incident.episodes).joinedload(Episode.node)
    return select(Incident).where(UNMERGED).options(loading)


@dataclass(frozen=True)
class Summary:
    incident: Incident
    nodes: list[Node]
    sound: float | None
    picture: float | None
    last_at: float
    place: Place | None
    radius_m: int | None

    @classmethod
    def of(cls, incident: Incident) -> "Summary":
        episodes = incident.episodes
        weights: dict[Place, float] = {}
        for episode in episodes:
            if spot := place_of(episode.node):
                weight = (episode.sound or 0) + (episode.picture or 0)
                weights[spot] = max(weights.get(spot, 0.01), weight)
        place = centre(weights.items()) if weights else None
        spread = max(distance_m(place, spot) for spot in weights) if place else 0
        return cls(
            incident,
            nodes=list(dict.fromkeys(episode.node for episode in episodes)),
            sound=highest(*(episode.sound for episode in episodes)),
            picture=highest(*(episode.picture for episode in episodes)),
            last_at=max(episode.last_at for episode in episodes),
            place=place,
            radius_m=place and round(round(spread + REACH_M), -1),
        )

    @property
    def exercise(self) -> bool:
        return all(node.device.endswith(SIMULATED) for node in self.nodes)

    @property
    def what(self) -> str:
        what = "Fire alarm" if self.incident.cause == "alarm" else "Possible fire"
        return f"Exercise: {what.lower()}" if self.exercise else what

    @property
    def names(self) -> str:
        return listed([node.name for node in self.nodes], 3)

    @property
    def headline(self) -> str:
        return f"{self.what} at {self.names}"

    @property
    def why(self) -> str:
        return CAUSES[self.incident.cause].capitalize()

    @property
    def where(self) -> str:
        if not self.place:
            return "Position unknown: the node is unplaced"
        return f"Near {self.place[0]:.5f}, {self.place[1]:.5f} (within about {self.radius_m} m)"

    @property
    def lateness(self) -> str:
        delay = self.incident.opened_at - self.incident.started_at
        when = f"{span(delay)} after it began" if delay >= 60 else "and it may have begun earlier"
        return f"Reported late, {when}"

    def lines(self) -> list[str]:
        return [
            f"{self.where}.",
            f"{self.why}: sound {percent(self.sound)}, picture {percent(self.picture)}.",
            f"Began {moment(self.incident.started_at)}.",
            *([f"{self.lateness}."] if self.incident.late else []),
        ]
