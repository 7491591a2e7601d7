"""Turns a stream of findings into few reports: one episode for one stretch of evidence."""

from emberwatch.detect.events import Alarm, Ended, Reminder, Report, Suspected
from emberwatch.detect.rule import Finding
from emberwatch.detect.scores import CERTAIN

LAPSE_S = 300  # Without a finding, after which the next one is news again.
FIRST_REMINDER_S, LONGEST_REMINDER_S = 300, 3600  # The pause doubles from one to the other.
CLOSED_S = 3600  # A closed episode stays quiet no longer, or it could hide a real fire.


class Episodes:
    def __init__(self, last_number: int = 0) -> None:
        self.number = last_number
        self.open = False
        self._alarmed = False
        self._closed_at: int | None = None
        self._found_at = self._confirmed_at = self._told_at = 0
        self._pause = FIRST_REMINDER_S

    def close(self, now: int) -> None:
        """An operator has dealt with the open episode: no more reminders."""
        if self.open and self._closed_at is None:
            self._closed_at = now

    def update(self, now: int, finding: Finding | None) -> list[Report]:
        reports: list[Report] = []
        if self.open and self._is_over(now, finding):
            self.open = False
            reports.append(Ended(now, self.number, None, None))
        if finding and (report := self._tell(now, finding)):
            self._told_at = now
            reports.append(report)
        return reports

    def _is_over(self, now: int, finding: Finding | None) -> bool:
        closed = self._closed_at
        if closed is not None and now - closed >= CLOSED_S:
            return True
        if finding is None:
            return now - self._found_at >= LAPSE_S
        if not finding.confirmed:
            return False
        # Rain can hold an episode open all night; a fresh confirmation must still be an alarm.
        return now - self._confirmed_at > LAPSE_S if self._alarmed else closed is not None

    def _tell(self, now: int, finding: Finding) -> Report | None:
        sound, picture = (None if p is None else p / CERTAIN for p in finding[1:])
        self._found_at = now
        if finding.confirmed:
            self._confirmed_at = now
        if not self.open or (finding.confirmed and not self._alarmed):
            if not self.open:
                self.number += 1
                self.open, self._closed_at = True, None
            self._alarmed, self._pause = finding.confirmed, FIRST_REMINDER_S
            return (Alarm if finding.confirmed else Suspected)(now, self.number, sound, picture)
        if self._closed_at is None and now - self._told_at >= self._pause:
            self._pause = min(2 * self._pause, LONGEST_REMINDER_S)
            return Reminder(now, self.number, sound, picture, self._alarmed)
        return None
