"""Runs a bundle over a file or a live source, from start to end."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike, fspath
from threading import Event as Flag

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.detector import Detector
from emberwatch.detect.events import Event, Heard, Looked, Summary
from emberwatch.detect.scores import probability
from emberwatch.detect.sensors import Eye, as_view, score_picture, score_sound
from emberwatch.detect.settings import Sensitivity
from emberwatch.errors import EmberwatchError
from emberwatch.media.live import live_address
from emberwatch.media.pictures import is_picture, read_picture
from emberwatch.media.sound import stream_sound
from emberwatch.media.sources import open_source, tracks_of
from emberwatch.media.video import frames_every
from emberwatch.urls import without_password

Name = str | PathLike[str]


def watch(
    bundle: Bundle,
    source: Name | None = None,
    *,
    sound: Name | None = None,
    camera: Name | None = None,
    sensitivity: Sensitivity = "normal",
) -> Iterator[Event | Summary]:
    """The events of one `source`, or of `sound` with `camera`, and last their summary."""
    if source is not None:
        if sound is not None or camera is not None:
            raise EmberwatchError("give either a source, or sound and camera")
        sound = camera = source
    ear, eye = (None if name is None else fspath(name) for name in (sound, camera))
    return (event for event, _ in follow(bundle, ear, eye, sensitivity))


def follow(
    bundle: Bundle,
    sound: str | None,
    camera: str | None,
    sensitivity: Sensitivity,
    stop: Flag | None = None,
) -> Iterator[tuple[Event | Summary, Detector]]:
    """`watch`, with the detector beside each event, and a flag that ends a live source."""
    with open_source(sound, camera) as source:
        if source.problems:  # Someone is there to mend it. Later ones are faults.
            raise EmberwatchError("; ".join(source.problems))
        detector = Detector(
            bundle,
            source.camera,
            microphone=source.microphone,
            live=source.live_camera,
            sensitivity=sensitivity,
        )
        for events in source.drive(detector):
            yield from ((event, detector) for event in events)
            if stop and stop.is_set():
                break
        summary = detector.summary()
    is_video = sound == camera and source.camera is not None
    if source.microphone and not (is_video or source.live):
        _check_a_window_fits(bundle, sound, summary.seconds)
    yield replace(summary, notes=(*summary.notes, *sorted(source.notes))), detector


def score_file(bundle: Bundle, path: Name) -> Iterator[Heard | Looked]:
    """Each sound window's score, a picture's, or both in order of time for a video."""
    name = fspath(path)
    if live_address(name):
        raise EmberwatchError(f"{without_password(name)}: a live source can only be watched")
    if is_picture(name):
        yield Looked(0, score_picture(bundle, read_picture(name)), stale=False)
        return
    has_sound, has_video = tracks_of(name)
    windows = score_sound(bundle, stream_sound(name) if has_sound else ())
    if has_video:
        sensors: list[Iterator[Heard | Looked]] = [windows, _looks(bundle, name)]
        yield from heapq.merge(*sensors, key=lambda event: event.time_s)
    elif first := next(windows, None):
        yield first
        yield from windows
    else:
        _check_a_window_fits(bundle, name, 0)


def _looks(bundle: Bundle, path: str) -> Iterator[Looked]:
    eye = Eye(bundle)
    for now, frame in frames_every(path, bundle.rule().look_every_s):
        yield Looked(now, probability(eye.score(as_view(frame))), stale=False)


def _check_a_window_fits(bundle: Bundle, name: str | None, seconds: float) -> None:
    if seconds < (window_s := bundle.settings.features.window_s):
        raise EmberwatchError(f"{name}: too short: less than one {window_s} s window of sound")
