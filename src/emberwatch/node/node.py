"""A detector joined to a sender. It has no clock: time is passed in."""

import logging
from collections.abc import Callable, Sequence

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.detector import Camera, Detector
from emberwatch.detect.events import Event, Fault, Recovered, Report
from emberwatch.detect.settings import Sensitivity
from emberwatch.node.collector import Collector
from emberwatch.node.link import Link
from emberwatch.node.moments import Moments
from emberwatch.node.outbox import Outbox
from emberwatch.node.sender import Sender, Status
from emberwatch.radio.layout import EPISODES, SENSITIVITIES
from emberwatch.radio.message import Downlink

log = logging.getLogger(__name__)


class Node:
    """Feed `detector`, and hand its events to `step` about once a second."""

    def __init__(
        self,
        bundle: Bundle,
        outbox: Outbox,
        link: Link,
        camera: Camera | None = None,
        *,
        microphone: bool = True,
        live: bool = False,
        sensitivity: Sensitivity = "normal",
        battery: Callable[[], float | None] = lambda: None,
        moments: Moments | None = None,
    ) -> None:
        bundle.rule(sensitivity)  # Refuses one that is not calibrated.
        self._outbox, ledger = outbox, outbox.ledger
        self._calibrated: list[Sensitivity] = ["normal", *bundle.settings.sensitivities]
        if ledger.configured != sensitivity or ledger.sensitivity not in self._calibrated:
            ledger.configured = ledger.sensitivity = sensitivity
        self.sender = Sender(outbox, link, battery)
        self._moments = moments
        self.detector = (Collector if moments and moments.on else Detector)(
            bundle,
            camera,
            microphone=microphone,
            live=live,
            sensitivity=ledger.sensitivity,
            last_episode=ledger.episode,
        )

    @property
    def status(self) -> Status:
        faults = dict.fromkeys(self.detector.missing, "absent") | self.detector.faults
        return Status(faults.get("sound"), faults.get("picture"), self._outbox.ledger.sensitivity)

    def step(self, now: float, events: Sequence[Event] = ()) -> list[Downlink]:
        """Gives the server's commands, once obeyed."""
        for event in events:
            if isinstance(event, Report):
                self.sender.post(now, event)
                kind = type(event).__name__.lower()
                log.warning("%s, episode %d", kind, event.episode % EPISODES)
            elif isinstance(event, Fault):
                log.warning("fault: the %s is %s", event.sensor, event.reason)
            elif isinstance(event, Recovered):
                log.info("the %s is back", event.sensor)
        commands = self.sender.step(now, self.status)
        for command in commands:
            if command.command in ("close", "dismiss"):
                self._close(command.value)
            else:
                self._set_sensitivity(command.value)
        if self._moments:  # Last, so that it can delay no message.
            self._collect(self._moments, now, events, commands)
        return commands

    def _collect(
        self, moments: Moments, now: float, events: Sequence[Event], commands: list[Downlink]
    ) -> None:
        ledger = self._outbox.ledger
        if isinstance(self.detector, Collector):
            for moment in self.detector.collect(events, ledger.sensitivity):
                moments.keep(moment)
        for command in commands:
            if command.command == "dismiss":  # The latest episode that went by that number.
                moments.dismiss(ledger.episode - (ledger.episode - command.value) % EPISODES)
        moments.tidy(now)

    def _close(self, episode: int) -> None:
        current = self.detector.episode
        if current is not None and (current - episode) % EPISODES == 0:
            log.info("an operator closed episode %d", episode)
            self.detector.close_episode()

    def _set_sensitivity(self, index: int) -> None:
        for name in self._calibrated:
            if SENSITIVITIES.index(name) == index:
                log.info("an operator set the sensitivity to %s", name)
                self.detector.set_sensitivity(name)
                self._outbox.ledger.sensitivity = name
                self._outbox.save()
                return
        log.warning("ignored a downlink: the bundle has no sensitivity number %d", index)
