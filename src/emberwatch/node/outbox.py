"""What must outlive a power cut: waiting messages, the numbering, and the airtime spent."""

import logging
import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from emberwatch.detect.settings import Sensitivity
from emberwatch.errors import EmberwatchError
from emberwatch.radio.layout import EPISODE_BITS, SEQUENCE_BITS
from emberwatch.radio.message import Uplink
from emberwatch.radio.policy import Budget, resume_s

FORMAT = 1
log = logging.getLogger(__name__)


@dataclass
class Waiting:
    uplink: Uplink
    made_s: int | None  # None once the clock that told it is gone.
    due_s: int = 0
    tries: int = 0
    new: bool = True  # An alarm until its quick tries are spent; `suspected` unless it repeats.

    @property
    def role(self) -> str:
        """Its kind, except that a repeated `suspected` is no more pressing than a reminder."""
        return "reminder" if self.uplink.kind == "suspected" and not self.new else self.uplink.kind


@dataclass
class Ledger:
    boot: str = ""  # Names the clock that the times here are on.
    # Random, so that the server takes a wiped node's messages for neither repeats nor muted ones.
    sequence: int = field(default_factory=lambda: secrets.randbits(SEQUENCE_BITS))
    episode: int = field(default_factory=lambda: secrets.randbits(EPISODE_BITS))
    budget: Budget = field(default_factory=Budget)
    promised_s: int | None = None
    pause_s: int = 0  # The length of that promise.
    fire_s: int | None = None
    configured: Sensitivity = "normal"
    sensitivity: Sensitivity = "normal"  # A downlink's choice holds until `configured` changes.


_WAITING, _LEDGER = TypeAdapter(Waiting), TypeAdapter(Ledger)


class Outbox:
    """Works in memory and writes through to SQLite. Without a file, it lasts for the run only."""

    def __init__(self, file: Path | None, boot: str = "", now: float = 0) -> None:
        self._file = file
        try:
            try:
                self._load()
            except (sqlite3.DatabaseError, ValidationError) as error:
                if isinstance(error, sqlite3.OperationalError) or file is None:
                    raise
                self._set_aside(file)
                self._load()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise EmberwatchError(f"{file}: a running node has it; stop that first") from error
            raise EmberwatchError(f"{file}: {error}") from error
        if self.ledger.boot != boot:
            self._change_clock(boot, int(now))

    def next_sequence(self) -> int:
        self.ledger.sequence += 1
        return self.ledger.sequence

    def save(self, *changed: Waiting, done: Iterable[Waiting] = ()) -> None:
        """Store the ledger and these changes, all or none."""
        gone = [(self.waiting.pop(each.uplink.sequence).uplink.sequence,) for each in list(done)]
        self.waiting.update((each.uplink.sequence, each) for each in changed)
        rows = [(each.uplink.sequence, _WAITING.dump_json(each)) for each in changed]
        try:
            with self._db:
                self._db.execute(
                    "REPLACE INTO ledger VALUES (1, ?)", [_LEDGER.dump_json(self.ledger)]
                )
                self._db.executemany("REPLACE INTO waiting VALUES (?, ?)", rows)
                self._db.executemany("DELETE FROM waiting WHERE sequence = ?", gone)
        except sqlite3.Error as error:  # A worn-out card must not keep an alarm off the air.
            log.error("%s: %s; a power cut would now lose waiting messages", self._file, error)

    def close(self) -> None:
        self._db.close()

    def _load(self) -> None:
        self._db = db = sqlite3.connect(self._file or ":memory:", timeout=0)
        db.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; BEGIN EXCLUSIVE; COMMIT"
        )
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            db.close()
            raise EmberwatchError(f"{self._file}: written by a later release of emberwatch")
        db.executescript(f"""
            BEGIN;
            CREATE TABLE IF NOT EXISTS ledger (id INTEGER PRIMARY KEY, json BLOB NOT NULL);
            CREATE TABLE IF NOT EXISTS waiting (sequence INTEGER PRIMARY KEY, json BLOB NOT NULL);
            PRAGMA user_version = {FORMAT};
            COMMIT""")
        stored = db.execute("SELECT json FROM ledger").fetchone()
        self.ledger = _LEDGER.validate_json(stored[0]) if stored else Ledger()
        rows = db.execute("SELECT sequence, json FROM waiting ORDER BY sequence")
        self.waiting = {sequence: _WAITING.validate_json(text) for sequence, text in rows}

    def _set_aside(self, file: Path) -> None:
        self._db.close()
        names = (file.with_name(f"{file.name}.damaged-{number}") for number in count(1))
        kept = file.rename(next(name for name in names if not name.exists()))
        log.error("%s is damaged: kept as %s, and started afresh", file, kept.name)

    def _change_clock(self, boot: str, now: int) -> None:
        """Nobody knows how long the power was off: ages are unknown, and no airtime has accrued."""
        ledger = self.ledger
        ledger.boot, ledger.budget.at_s = boot, now
        ledger.promised_s = now + resume_s(ledger.pause_s) if ledger.pause_s else None
        ledger.fire_s = None if ledger.fire_s is None else now
        for each in self.waiting.values():
            each.made_s, each.due_s = None, now
        self.save(*self.waiting.values())
