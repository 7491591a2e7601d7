"""What operators do with an incident."""

from typing import Literal

from emberwatch.errors import EmberwatchError
from emberwatch.radio.message import Downlink
from emberwatch.server.duty import episodes, notices
from emberwatch.server.duty.notices import UPDATE_EVERY_S
from emberwatch.server.duty.shift import Shift
from emberwatch.server.store.schema import Incident
from emberwatch.server.text import moment

MUTE_S = 3600  # As long as a node keeps a closed episode quiet.

Outcome = Literal["fire", "false_alarm"]


def acknowledge(shift: Shift, incident: Incident, who: str) -> None:
    if incident.state == "open":
        incident.state, incident.acknowledged_at = "acknowledged", shift.now
        shift.log(incident, f"Acknowledged by {who}")
        notices.stop_repeating(shift, incident)
        if incident.told_at is not None:
            news = notices.untold(shift, [incident])
            incident.tell_at = incident.told_at + UPDATE_EVERY_S if news else None


def close(shift: Shift, incident: Incident, outcome: Outcome, who: str) -> None:
    if incident.merged_into:  # The verdict may be on a part of the fire only.
        raise EmberwatchError(
            f"incident {incident.id} is now part of incident {incident.merged_into}: look at that"
        )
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
    shift.log(incident, f"Closed as a {verdict} by {who}; muted until {moment(until)}")
