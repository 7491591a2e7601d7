"""Tells a message that we have heard before from a new one that looks the same.

A node that lost its storage counts from the start again, so its new alarm may equal an old one in
every byte. Where in doubt a message is new: that costs a notice at most, and the opposite a fire.
"""

from emberwatch.server.intake.dialects import Arrival
from emberwatch.server.store.schema import Message

ECHO_S = 600  # How long the network may take to deliver one frame again.
CLOCKS_S = 30  # How far two reckonings of one event's time may differ,
AGE_ERROR = 0.05  # besides the rounding of its age.
UNKNOWN_AGE_S = 7 * 86400


def identity(arrival: Arrival) -> str:
    """What a retry leaves unchanged."""
    u = arrival.uplink
    return f"{arrival.device} {u.sequence} {u.kind} {u.episode} {u.sound} {u.picture}"


def is_repeat(arrival: Arrival, heard_at: float, known: Message) -> bool:
    """Whether `arrival` is `known` again, given that they have the same identity."""
    age, counter = arrival.uplink.age_s, arrival.frame_counter
    slack: float = CLOCKS_S
    same_frame = counter == known.frame_counter and age == known.age_s
    if same_frame and arrival.redelivered and arrival.heard_at is None:
        return True
    if age is not None and age == known.age_s and age <= ECHO_S:
        # A retry would be older, so this is an echo or a new start.
        if arrival.session and known.session and arrival.session != known.session:
            return False
        counted = counter is not None and known.frame_counter is not None
        if counted and (counter or 0) < (known.frame_counter or 0) and heard_at >= known.heard_at:
            return False
        # Once an incident is closed, only the very same frame has the benefit of the doubt.
        muted = known.part_of and known.part_of.muted_until
        if (counted and same_frame) or not muted:
            slack = ECHO_S
    # Each copy's event had happened by the time that the other was heard.
    return (
        _earliest(heard_at, age) <= known.heard_at + slack
        and _earliest(known.heard_at, known.age_s) <= heard_at + slack
    )


def _earliest(heard_at: float, age_s: float | None) -> float:
    return heard_at - (UNKNOWN_AGE_S if age_s is None else age_s * (1 + AGE_ERROR))
