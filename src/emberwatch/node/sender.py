"""Chooses what goes over the link, and when, by `radio.policy`."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace

from emberwatch.detect.events import Report
from emberwatch.node.link import Link, Outcome
from emberwatch.node.outbox import Outbox, Waiting
from emberwatch.radio.layout import EPISODES, SEQUENCES
from emberwatch.radio.message import Downlink, MessageError, Uplink
from emberwatch.radio.policy import (
    PROMISE_SLACK_S,
    QUICK_TRIES,
    REJOIN_AFTER_TRIES,
    Budget,
    Urgency,
    pause_s,
    retry_s,
)

log = logging.getLogger(__name__)

# Apart from alarms, only the newest in a role waits. These also lose their point in their episode.
_SUPERSEDES = {"alarm": ("suspected", "reminder"), "end": ("reminder",)}


@dataclass(frozen=True)
class Status:
    """What every message says of the node. A change is news in itself."""

    sound_fault: str | None = None
    picture_fault: str | None = None
    sensitivity: str = "normal"

    @property
    def faulty(self) -> bool:
        """No alarm can be confirmed, so the server wakes people for `suspected`."""
        return bool(self.sound_fault or self.picture_fault)

    def has_new_fault(self, told: "Status") -> bool:
        sound, picture = self.sound_fault, self.picture_fault
        return sound not in (None, told.sound_fault) or picture not in (None, told.picture_fault)


@dataclass(frozen=True)
class _Flight:
    uplink: Uplink
    status: Status
    pause_s: int
    budget_before: Budget


class Sender:
    def __init__(
        self, outbox: Outbox, link: Link, battery: Callable[[], float | None] = lambda: None
    ) -> None:
        self._outbox, self._ledger, self._link = outbox, outbox.ledger, link
        self._battery = battery
        self._told: Status | None = None
        self._told_episode: int | None = None
        self._flight: _Flight | None = None
        self._joins = self._join_due_s = 0
        self._problem: str | None = None

    @property
    def settled(self) -> bool:
        """Every alarm has its receipt, and every `suspected` has been sent."""
        return not (self._flight or self._waiting("alarm") or self._unsent())

    def post(self, now: float, report: Report) -> None:
        """From here on, a power cut cannot lose it."""
        ledger = self._ledger
        posted = Waiting(Uplink.of(report, self._outbox.next_sequence()), made_s=int(now))
        if posted.role == "suspected" and not self._unsent():
            posted.new = ledger.fire_s is None or report.episode != ledger.episode
        ledger.episode = report.episode
        if posted.role in ("alarm", "suspected"):
            ledger.fire_s = int(now)
            self._joins = self._join_due_s = 0
        elif posted.role == "end":
            ledger.fire_s = None
        outdated = self._waiting(posted.role) if posted.role != "alarm" else []
        superseded = self._waiting(*_SUPERSEDES.get(posted.role, ()))
        outdated += [each for each in superseded if each.uplink.episode == report.episode]
        self._outbox.save(posted, done=outdated)

    def step(self, now: float, status: Status) -> list[Downlink]:
        """Call about once a second. Gives the server's commands, other than receipts."""
        commands = []
        for news in self._link.poll(now):
            if isinstance(news, str):
                self._land(int(now), news)
                continue
            try:
                downlink = Downlink.decode(news)
            except MessageError as error:
                log.warning("ignored a downlink: %s", error)
                continue
            if downlink.command == "receipt":
                self._receipt(downlink.value)
            elif self._is_outdated(downlink):
                log.info("ignored a verdict on episode %d from before its alarm", downlink.value)
            else:
                commands.append(downlink)
        if self._link.problem != self._problem:
            self._problem = self._link.problem
            log.warning("link: %s", self._problem or "up")
        self._ledger.budget.refill(int(now))
        if self._link.state == "unjoined":
            self._join(int(now), status)
        elif self._link.state == "ready":
            self._send_next(int(now), status)
        return commands

    def _is_outdated(self, downlink: Downlink) -> bool:
        """A verdict waits for the next uplink, which may be the alarm of a fire that began since.

        One that knows of that alarm comes after its receipt.
        """
        return downlink.command in ("close", "dismiss") and any(
            each.uplink.episode % EPISODES == downlink.value for each in self._waiting("alarm")
        )

    def _waiting(self, *roles: str) -> list[Waiting]:
        """Newest first."""
        return [each for each in reversed(self._outbox.waiting.values()) if each.role in roles]

    def _unsent(self) -> list[Waiting]:
        return [each for each in self._waiting("suspected") if not each.tries]

    def _owes(self, now: int) -> bool:
        return self._ledger.promised_s is not None and self._ledger.promised_s <= now

    def _wanted(self, now: int, status: Status) -> Iterator[tuple[Waiting | None, Urgency]]:
        """What would go now if airtime were free, most pressing first. None is a heartbeat."""
        alarms, suspected = self._waiting("alarm"), self._waiting("suspected")
        new = [each for each in alarms if each.new]
        for each in new:
            if each.due_s <= now:
                yield each, Urgency.OWED if each.tries else Urgency.ALARM
        for each in (unsent := self._unsent()):
            yield each, Urgency.ALARM if status.faulty else Urgency.SUSPECTED

        # An episode's later news must not overtake its alarm.
        held = {each.uplink.episode for each in new}
        later = self._waiting("reminder") + self._waiting("end")
        later = [each for each in later if each.uplink.episode not in held]
        # Any message does a heartbeat's job. This is also how `suspected` goes a second time.
        best = next(iter(unsent + alarms + suspected + later), None)
        if self._told is None:
            yield best, Urgency.PROMPT
        if self._owes(now):
            yield best, Urgency.OWED
        if self._told and status != self._told:
            yield None, self._urgency_of(status, self._told)
        for each in later:
            if each.role == "end" and each.uplink.episode == self._told_episode:
                yield each, Urgency.PROMPT  # Till then, the server pairs it with its neighbours'.
        for each in alarms[:1]:
            if not each.new and each.tries < QUICK_TRIES and each.due_s <= now:
                yield each, Urgency.ROUTINE
        yield from ((each, Urgency.ROUTINE) for each in later)

    def _urgency_of(self, status: Status, told: Status) -> Urgency:
        if not status.has_new_fault(told):
            return Urgency.ROUTINE
        # The first fault in an episode wakes people: the fire may have taken the sensor.
        return Urgency.FAULT if self._ledger.fire_s is None or told.faulty else Urgency.OWED

    def _send_next(self, now: int, status: Status) -> None:
        self._joins = self._join_due_s = 0
        for waiting, urgency in self._wanted(now, status):
            if not self._ledger.budget.wait_s(self._link.airtime_us, urgency):
                self._send(now, waiting, urgency, status)
                return

    def _send(self, now: int, waiting: Waiting | None, urgency: Urgency, status: Status) -> None:
        ledger, airtime_us = self._ledger, self._link.airtime_us
        waiting = waiting or Waiting(
            Uplink("heartbeat", self._outbox.next_sequence(), ledger.episode), made_s=now
        )
        before = replace(ledger.budget)
        ledger.budget.spend(airtime_us)
        if waiting.uplink.kind == "alarm" and waiting.new:
            urgency = Urgency.ALARM  # Its retries make the same short promise.
        since_fire_s = None if ledger.fire_s is None else now - ledger.fire_s
        pause = pause_s(ledger.budget, airtime_us, urgency, since_fire_s)
        uplink = replace(
            waiting.uplink,
            age_s=None if waiting.made_s is None else now - waiting.made_s,
            battery=self._battery(),
            next_s=pause + PROMISE_SLACK_S,
            **asdict(status),
        )
        self._flight = _Flight(uplink, status, pause, before)
        self._outbox.save()  # Paid for first, so that no crash can forget airtime.
        self._link.send(uplink.encode())

    def _land(self, now: int, outcome: Outcome) -> None:
        flight, self._flight = self._flight, None
        assert flight, "a link gives one outcome for each send"
        if outcome == "refused":
            self._ledger.budget = flight.budget_before
        if outcome != "sent":
            return
        uplink = flight.uplink
        log.info("sent %s, sequence %d", uplink.kind, uplink.sequence % SEQUENCES)
        self._told = flight.status
        self._ledger.promised_s, self._ledger.pause_s = now + flight.pause_s, flight.pause_s
        if uplink.kind != "heartbeat":
            self._told_episode = uplink.episode
        waiting = self._outbox.waiting.get(uplink.sequence)
        if waiting is None:
            self._outbox.save()
            return
        waiting.tries += 1
        if uplink.kind == "alarm":
            waiting.due_s = now + retry_s(waiting.tries, self._link.airtime_us, uplink.sequence)
            if waiting.new and waiting.tries == REJOIN_AFTER_TRIES:
                self._link.rejoin()
            waiting.new &= waiting.tries < QUICK_TRIES
            self._outbox.save(waiting)
        elif waiting.role == "suspected" and waiting.tries == 1:
            self._outbox.save(waiting)
        else:
            self._outbox.save(done=[waiting])

    def _receipt(self, sequence: int) -> None:
        alarms = self._waiting("alarm")
        delivered = [each for each in alarms if each.uplink.sequence % SEQUENCES == sequence]
        if not delivered:
            return
        log.info("the server has alarm %d", sequence)
        # The server is back, so the next of the old alarms gets quick tries again.
        old = [each for each in alarms if not each.new and each not in delivered][:1]
        for each in old:
            each.tries = each.due_s = 0
        self._outbox.save(*old, done=delivered)

    def _join(self, now: int, status: Status) -> None:
        budget, airtime_us = self._ledger.budget, self._link.airtime_us
        quick = self._joins < QUICK_TRIES
        urgent = quick and bool(self._waiting("alarm") or (status.faulty and self._unsent()))
        urgency = Urgency.OWED if urgent or (quick and self._owes(now)) else Urgency.PROMPT
        if now < self._join_due_s or budget.wait_s(airtime_us, urgency):
            return
        self._joins += 1
        self._join_due_s = now + retry_s(self._joins, airtime_us, self._ledger.sequence)
        budget.spend(airtime_us)
        self._outbox.save()
        self._link.join(urgent)
