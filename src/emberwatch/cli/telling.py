"""A detector's events as lines: JSON for programs, and sentences for people."""

import json
from dataclasses import asdict

from typer import style

from emberwatch.cli.shared import printable
from emberwatch.detect.detector import Detector
from emberwatch.detect.events import (
    Alarm,
    Ended,
    Event,
    Fault,
    Heard,
    Looked,
    Recovered,
    Reminder,
    Report,
    Summary,
    Suspected,
)
from emberwatch.detect.scores import Sensor, verdict
from emberwatch.detect.settings import Sensitivity
from emberwatch.radio.layout import PORT
from emberwatch.radio.message import Uplink

NAMES: dict[type, str] = {
    Alarm: "alarm",
    Suspected: "suspected",
    Reminder: "reminder",
    Ended: "end",
    Fault: "fault",
    Recovered: "recovered",
    Summary: "summary",
}
COLOURS = {
    "fire": "red",
    "uncertain": "yellow",
    "no fire": "green",
    "alarm": "red",
    "suspected": "yellow",
    "fault": "magenta",
}


def score_line(file: str, event: Heard | Looked, as_json: bool) -> str:
    if as_json:
        sensor, time_s, score = _sensor(event), event.time_s, event.score
        return json.dumps({"file": file, "sensor": sensor, "time_s": time_s, "score": score})
    return f"{printable(file)}  {_line(event.time_s, _sensor(event), _reading(event))}"


class Teller:
    """Tells of one source, and numbers its messages as a new node would."""

    def __init__(
        self,
        source: str,
        as_json: bool,
        sensitivity: Sensitivity = "normal",
        every_score: bool = False,
    ) -> None:
        self._source, self._as_json, self._sensitivity = source, as_json, sensitivity
        self._every_score = every_score  # Else only changes, or a day would fill the screen.
        self._sequence = 0
        self._verdicts: dict[Sensor, str] = {}
        self._found: set[type] = set()

    def line(self, event: Event | Summary, detector: Detector) -> str | None:
        payload = self._payload(event, detector) if isinstance(event, Report) else ""
        if not self._as_json:
            return self._sentence(event, payload)
        return None if isinstance(event, Heard | Looked) else self._json(event, payload)

    def _payload(self, report: Report, detector: Detector) -> str:
        faults: dict[Sensor, str] = dict.fromkeys(detector.missing, "absent")
        faults.update(detector.faults)
        self._sequence += 1
        message = Uplink.of(
            report,
            self._sequence,
            sound_fault=faults.get("sound"),
            picture_fault=faults.get("picture"),
            sensitivity=self._sensitivity,
        )
        return message.encode().hex()

    def _json(self, event: Report | Fault | Recovered | Summary, payload: str) -> str:
        time_s = event.seconds if isinstance(event, Summary) else event.time_s
        line = {"event": NAMES[type(event)], "source": self._source, "time_s": time_s}
        message = {"payload": payload, "port": PORT} if payload else {}
        return json.dumps(line | asdict(event) | message)

    def _sentence(self, event: Event | Summary, payload: str) -> str | None:
        self._found.add(type(event))
        match event:
            case Heard() | Looked():
                sensor, now = _sensor(event), verdict(event.score)
                if self._verdicts.get(sensor) == now and not self._every_score:
                    return None
                self._verdicts[sensor] = now
                return _line(event.time_s, sensor, _reading(event))
            case Summary():
                return self._summary(event)
            case Report():
                chances = (("sound", event.sound), ("picture", event.picture))
                evidence = "".join(f"{name} {p:.2f}, " for name, p in chances if p is not None)
                text = f"episode {event.episode}: {evidence}message {payload} on port {PORT}"
            case Fault():
                text = f"the {event.sensor} is {event.reason}, and has no say until it recovers"
            case Recovered():
                text = f"the {event.sensor} is back"
        name = NAMES[type(event)]
        return _line(event.time_s, style(name.upper().ljust(9), COLOURS.get(name), bold=True), text)

    def _summary(self, summary: Summary) -> str:
        if Alarm in self._found:
            outcome = "fire"
        elif Suspected in self._found:
            outcome = "fire suspected"
        else:
            outcome = "no verdict" if summary.too_short else "no fire found"
        text = f"{outcome} (sound windows: {summary.windows}, looks: {summary.looks})"
        notes = [f"{'':10}{'note':11}{note}" for note in summary.notes]
        return "\n".join([_line(summary.seconds, "summary", text), *notes])


def _sensor(event: Heard | Looked) -> Sensor:
    return "sound" if isinstance(event, Heard) else "picture"


def _reading(event: Heard | Looked) -> str:
    word = verdict(event.score)
    stale = isinstance(event, Looked) and event.stale
    return f"{event.score:.3f}  {style(word, COLOURS[word])}" + ", but long unchanged" * stale


def _line(time_s: float, label: str, text: str) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60:2}:{minutes % 60:02}:{seconds:02}  {label:9}  {text}"
