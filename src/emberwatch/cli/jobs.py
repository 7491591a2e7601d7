"""What `score` and `watch` print for one input."""

import signal
from collections.abc import Iterator
from threading import Event

from typer import style

from emberwatch.cli.shared import printable
from emberwatch.cli.telling import Teller, score_line
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import Sensitivity
from emberwatch.errors import EmberwatchError
from emberwatch.media.live import live_address
from emberwatch.media.watching import follow, score_file
from emberwatch.urls import without_password

Pair = tuple[str | None, str | None]  # Sound and camera.


def score_lines(bundle: Bundle, as_json: bool, file: str) -> Iterator[str]:
    return (score_line(file, event, as_json) for event in score_file(bundle, file))


def watch_lines(
    bundle: Bundle, sensitivity: Sensitivity, as_json: bool, alone: bool, pair: Pair
) -> Iterator[str]:
    names = [name for name in dict.fromkeys(pair) if name is not None]
    shown = [without_password(name) for name in names]
    stop = Event()
    if any(map(live_address, names)):
        if not alone:
            raise EmberwatchError(f"{shown[0]}: a live source never ends, so watch it by itself")

        def end_with_summary(number: int, _frame: object) -> None:
            stop.set()
            signal.signal(number, signal.SIG_DFL)  # A second time, at once.

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, end_with_summary)
    teller = Teller(shown[0], as_json, sensitivity)
    title = [] if as_json else [style(printable(" with ".join(shown)), bold=True)]
    for event, detector in follow(bundle, *pair, sensitivity, stop):
        if line := teller.line(event, detector):
            yield "\n".join([*title, line])
            title = []
