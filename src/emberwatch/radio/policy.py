"""When a node may send. Whole seconds and microseconds, all within 32 bits, so C can mirror it.

Each limit is a bucket: no stretch of time can hold more than its burst plus its refill.
"""

from dataclasses import dataclass
from enum import IntEnum

DAY_S = 86_400

# 33 s in any hour. The rest of the legal 1% is for the MAC answers that the modem adds.
LEGAL_BURST_US, LEGAL_REFILL_US_PER_S = 9_000_000, 6_666
# 30 s in any day, The Things Network's fair use.
FAIR_BURST_US, FAIR_REFILL_US_PER_S = 9_000_000, 243
# What less urgent messages must leave of the fair burst: one and two frames at SF12.
FAULT_LEAVES_US, ROUTINE_LEAVES_US = 1_500_000, 3_000_000

HEARTBEAT_US_PER_S = 138  # 12 s a day: over half of the fair refill.
SHORTEST_HEARTBEAT_S = 900
WATCH_S = 120  # The pause after an alarm or `suspected`. It doubles up to the heartbeat's.
OFF_TIME_US_PER_S = 10_000  # Some modems hold each frame until the last is 1% of the time since.
PROMISE_SLACK_S = 10  # For a busy modem.

FIRST_RETRY_S = 15  # Past the receive windows. In class A this retry also fetches the receipt.
QUICK_TRIES = 10  # After these, an alarm goes in place of each heartbeat.
REJOIN_AFTER_TRIES = 6  # By then, the network may have forgotten the node.
JITTER_S = 8  # Neighbours that one fire woke together should not retry together.


class Urgency(IntEnum):
    ALARM = 0  # The first try of what wakes people: it may take all that is legal.
    OWED = 1  # Its quick retries, and a promised message: beyond fair use if need be.
    SUSPECTED = 2  # A new one may take the last of fair use.
    PROMPT = 3  # An `end`, a join, or the first message after a start.
    FAULT = 4
    ROUTINE = 5


@dataclass
class Budget:
    """The airtime in hand at `at_s`."""

    at_s: int = 0
    legal_us: int = LEGAL_BURST_US
    fair_us: int = FAIR_BURST_US

    def refill(self, now_s: int) -> None:
        passed = min(max(now_s - self.at_s, 0), DAY_S)
        self.legal_us = min(self.legal_us + passed * LEGAL_REFILL_US_PER_S, LEGAL_BURST_US)
        self.fair_us = min(self.fair_us + passed * FAIR_REFILL_US_PER_S, FAIR_BURST_US)
        self.at_s = now_s

    def wait_s(self, airtime_us: int, urgency: Urgency) -> int:
        """How long until a frame may go: 0 if now."""
        legal = airtime_us if urgency == Urgency.ALARM else 2 * airtime_us  # Room for an alarm.
        fair = {
            Urgency.SUSPECTED: airtime_us,
            Urgency.PROMPT: 2 * airtime_us,  # Room for a new `suspected`.
            Urgency.FAULT: airtime_us + FAULT_LEAVES_US,
            Urgency.ROUTINE: airtime_us + ROUTINE_LEAVES_US,
        }.get(urgency, 0)
        return max(
            0,
            _ceiling(legal - self.legal_us, LEGAL_REFILL_US_PER_S),
            _ceiling(fair - self.fair_us, FAIR_REFILL_US_PER_S),
        )

    def spend(self, airtime_us: int) -> None:
        self.legal_us -= airtime_us
        self.fair_us = max(self.fair_us - airtime_us, 0)  # No debt: a fire must not mute the node.


def heartbeat_s(airtime_us: int) -> int:
    return max(SHORTEST_HEARTBEAT_S, _ceiling(airtime_us, HEARTBEAT_US_PER_S))


def retry_s(tries: int, airtime_us: int, sequence: int) -> int:
    """The pause after `tries` unanswered tries of an alarm or a join."""
    doubled = FIRST_RETRY_S << min(tries - 1, 16)
    return min(doubled + sequence % JITTER_S, heartbeat_s(airtime_us))


def pause_s(budget: Budget, airtime_us: int, urgency: Urgency, since_fire_s: int | None) -> int:
    """How soon to send again at the latest, after a message that `budget` has paid for.

    `since_fire_s` runs from the latest alarm or `suspected` that has not ended.
    """
    longest = heartbeat_s(airtime_us)
    if since_fire_s is None:
        return longest
    next_one = {
        Urgency.ALARM: Urgency.OWED,
        Urgency.SUSPECTED: Urgency.PROMPT,
        Urgency.PROMPT: Urgency.PROMPT,
    }.get(urgency, Urgency.ROUTINE)
    off_time = _ceiling(airtime_us, OFF_TIME_US_PER_S)
    return min(max(WATCH_S, since_fire_s, off_time, budget.wait_s(airtime_us, next_one)), longest)


def resume_s(pause: int) -> int:
    """How soon after a power cut the message is owed that was promised within `pause`.

    A short promise is probably overdue. A long one starts again, or a node that keeps browning out
    would spend beyond fair use at every start.
    """
    return 0 if pause < SHORTEST_HEARTBEAT_S else pause


def _ceiling(amount: int, unit: int) -> int:
    return -(-amount // unit)
