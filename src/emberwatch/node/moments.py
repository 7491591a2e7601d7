"""The collected moments on disk: private, within a quota, and for a limited time."""

import io
import logging
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Queue
from threading import Thread

from PIL import Image

from emberwatch.corpus.files import MOMENT, UNLABELLED, as_wav
from emberwatch.corpus.manifest import LABELS
from emberwatch.node.collector import Moment
from emberwatch.node.config import CollectConfig
from emberwatch.radio.policy import DAY_S

SPARE_BYTES = 50 * 10**6  # Of the disk, left for the outbox and the system.
TIDY_EVERY_S = 600
BLOCK = 4096
MOST_WAITING = 16
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Kept:
    number: int
    episode: int | None
    files: dict[Path, os.stat_result]

    @property
    def size(self) -> int:
        return sum(_on_disk(status.st_size) for status in self.files.values())

    def remove(self) -> None:
        for file in self.files:
            file.unlink(missing_ok=True)


class Moments:
    """A thread does the work, so a slow, full or broken disk cannot hold up the node."""

    def __init__(self, folder: Path, config: CollectConfig) -> None:
        self.on = config.on
        self._folder, self._config = folder, config
        self._tidy_at: float | None = None
        self._jobs: Queue[Callable[[], object] | None] = Queue()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def keep(self, moment: Moment) -> None:
        if self._jobs.qsize() < MOST_WAITING:
            self._jobs.put(lambda: self._write(moment))

    def dismiss(self, episode: int) -> None:
        """Labels what has been kept of `episode`. Nobody has judged what comes later."""
        self._jobs.put(lambda: self._label(episode))

    def tidy(self, now: float) -> None:
        if self._tidy_at is None or now >= self._tidy_at:
            self._tidy_at = now + TIDY_EVERY_S
            self._jobs.put(lambda: self._make_room(self._kept(), 0))

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(30)

    def _work(self) -> None:
        last = ""
        while job := self._jobs.get():
            try:
                job()
            except OSError as error:
                if (problem := error.strerror or str(error)) != last:
                    log.warning("collecting in %s: %s", self._folder, last := problem)

    def _kept(self) -> list[_Kept]:
        """Oldest first, wherever below the folder the owner has moved them. Only our own files."""
        found: dict[tuple[int, str], dict[Path, os.stat_result]] = defaultdict(dict)
        for file in self._folder.rglob("moment-*"):
            if name := MOMENT.fullmatch(file.name):
                with suppress(FileNotFoundError):
                    found[int(name["number"]), name["episode"] or ""][file] = file.lstat()
        return [
            _Kept(number, int(episode) if episode else None, files)
            for (number, episode), files in sorted(found.items())
        ]

    def _make_room(self, kept: list[_Kept], needed: int) -> None:
        now, keep_s = time.time(), self._config.keep_days * DAY_S
        fresh = []
        for moment in kept:
            age_s = now - min(status.st_mtime for status in moment.files.values())
            if -DAY_S < age_s < keep_s:  # From the future, its age is unknown.
                fresh.append(moment)
            else:
                moment.remove()
        excess = sum(moment.size for moment in fresh) + needed - self._config.quota_mb * 10**6
        for moment in sorted(fresh, key=lambda moment: moment.episode is not None):
            if excess > 0:
                moment.remove()
                excess -= moment.size

    def _write(self, moment: Moment) -> None:
        parts = {".wav": as_wav(moment.sound)} if moment.sound.any() else {}
        for index, frame in enumerate(moment.frames, 1):
            Image.fromarray(frame).save(picture := io.BytesIO(), "PNG")
            parts[f"-{index}.png"] = picture.getvalue()
        size = sum(_on_disk(len(data)) for data in parts.values())
        if size > self._config.quota_mb * 10**6:
            raise OSError("a moment is larger than the quota")
        kept, folder = self._kept(), self._private(UNLABELLED)
        self._make_room(kept, size)
        if shutil.disk_usage(folder).free < size + SPARE_BYTES:
            raise OSError("the disk is nearly full, so moments are not kept")
        # From the date, so that a copy on the owner's computer never meets a namesake.
        dated = int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))
        name = f"moment-{max(dated, kept[-1].number + 1) if kept else dated}"
        name += "" if moment.episode is None else f"-episode-{moment.episode}"
        try:
            for ending, data in parts.items():
                with open(folder / (name + ending), "xb", opener=_for_the_owner) as file:
                    file.write(data)
        except OSError:
            for ending in parts:
                (folder / (name + ending)).unlink(missing_ok=True)
            raise

    def _label(self, episode: int) -> None:
        later, labelled = None, set()
        for moment in reversed(self._kept()):
            if moment.episode is None:
                continue
            if later is not None and moment.episode > later:  # Numbered by an earlier outbox.
                break
            later = moment.episode
            for file in moment.files:
                if moment.episode == episode and file.parent.name == UNLABELLED:
                    file.rename(self._private(LABELS[False]) / file.name)
                    labelled.add(moment.number)
        if labelled:
            log.info("labelled %d moment(s) of a false alarm as %s", len(labelled), LABELS[False])

    def _private(self, name: str) -> Path:
        for folder in (self._folder, self._folder / name):
            folder.mkdir(0o700, exist_ok=True)
            folder.chmod(0o700)
        return self._folder / name


def _for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _on_disk(size: int) -> int:
    return -(-size // BLOCK) * BLOCK
