"""Finds broken sensors, so that they cannot veto a fire."""

from emberwatch.detect.events import Fault, FaultReason, Recovered
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import View
from emberwatch.detect.scores import Sensor

# How long a symptom must last. Only a whole day of darkness cannot be a night.
PATIENCE_S: dict[FaultReason, int] = {
    "stalled": 20,
    "dead": 20,
    "blank": 20,
    "frozen": 60,
    "dark": 24 * 3600,
}
SETTLE_S = 20  # A microphone that keeps failing within this may never give the rule a whole run.
CHECK_EVERY_S = 600  # A camera that nothing wakes is still tried this often,
LIVE_CHECK_EVERY_S = 60  # a live one this often, as it takes two frames to see it frozen,
RECHECK_EVERY_S = 10  # and one that shows a symptom this often, unless it is only dark.
DEAD_SPREAD = 1  # In int16 steps; any real microphone's own noise is more.
BLANK_SPREAD = 4
DARK_GREY = 32


def sound_symptom(step: Samples) -> FaultReason | None:
    return "dead" if int(step.max()) - int(step.min()) <= DEAD_SPREAD else None


class Health:
    """A sensor is faulty from when a symptom has lasted until its next good sample.

    A symptom that returns within `settle_s` has lasted; the sensor must then stay well that long.
    """

    def __init__(self, sensor: Sensor, settle_s: int = SETTLE_S) -> None:
        self.sensor = sensor
        self.symptom: FaultReason | None = None
        self.fault: FaultReason | None = None
        self._settle_s = settle_s
        self._since = self._settled_at = 0
        self._relapsed = False

    def note(
        self, now: int, symptom: FaultReason | None, lasted_s: int = 0
    ) -> Fault | Recovered | None:
        settled = self.symptom is None and now >= self._settled_at
        # One quick symptom turning into another is the same trouble; darkness is its own.
        if settled or (symptom == "dark") != (self.symptom == "dark"):
            self._since, self._relapsed = now - lasted_s, False
        elif symptom and self.symptom is None:
            self._relapsed = True
        if symptom:
            self._settled_at = now + self._settle_s
        self.symptom = symptom
        if symptom is None:
            if self.fault and not self._relapsed:
                self.fault = None
                return Recovered(now, self.sensor)
        elif self.fault is None and now - self._since >= PATIENCE_S[symptom]:
            self.fault = symptom
            return Fault(now, self.sensor, symptom)
        elif symptom == "dark" and self.fault not in (None, "dark"):  # Back, and it is night.
            self.fault = None
            return Recovered(now, self.sensor)
        return None


class CameraHealth(Health):
    def __init__(self, live: bool) -> None:
        super().__init__("picture", settle_s=0)
        self._live = live  # A recording may hold a still; a live sensor always has noise.
        self._checksum: int | None = None
        self._sampled_at: int | None = None
        self._night = False  # The last frame was dark.

    def wants_frame(self, now: int) -> bool:
        usual = LIVE_CHECK_EVERY_S if self._live else CHECK_EVERY_S
        pause = usual if self.symptom in (None, "dark") else RECHECK_EVERY_S
        return self._sampled_at is None or now - self._sampled_at >= pause

    def inspect(self, now: int, view: View | None) -> Fault | Recovered | None:
        symptom = self._symptom_of(view)
        lasted_s = now - (self._sampled_at or 0) if symptom == "frozen" else 0
        self._sampled_at = now
        if view:
            self._checksum, self._night = view.checksum, symptom == "dark"
        return self.note(now, symptom, lasted_s)

    def _symptom_of(self, view: View | None) -> FaultReason | None:
        if view is None:
            return "stalled"
        # Some cameras clamp a night to one level, but only a broken one gets there without a dusk.
        if view.brightest < DARK_GREY and (view.darkest < view.brightest or self._night):
            return "dark"
        if view.brightest - view.darkest <= BLANK_SPREAD:
            return "blank"
        return "frozen" if self._live and view.checksum == self._checksum else None
