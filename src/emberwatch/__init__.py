"""Listen for forest fires, and look to confirm: load a `Bundle`, feed a `Detector`, get events."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emberwatch.detect.bundle import Bundle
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
    from emberwatch.detect.sensors import score_picture, score_sound
    from emberwatch.errors import EmberwatchError
    from emberwatch.media.pictures import read_picture
    from emberwatch.media.sound import read_sound
    from emberwatch.media.watching import score_file, watch

__all__ = [
    "Alarm",
    "Bundle",
    "Detector",
    "EmberwatchError",
    "Ended",
    "Event",
    "Fault",
    "Heard",
    "Looked",
    "Recovered",
    "Reminder",
    "Report",
    "Summary",
    "Suspected",
    "read_picture",
    "read_sound",
    "score_file",
    "score_picture",
    "score_sound",
    "watch",
]

# Imported on first use, lightest first, so that `--help` and the server do not wait for them.
_MODULES = (
    "errors",
    "detect.events",
    "detect.bundle",
    "detect.sensors",
    "detect.detector",
    "media.pictures",
    "media.sound",
    "media.watching",
)

if not TYPE_CHECKING:  # A type checker would take any misspelt name for this.

    def __getattr__(name):
        for module in _MODULES if name in __all__ else ():
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
