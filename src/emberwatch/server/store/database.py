"""Opens and migrates the database, and lets one writer in at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from emberwatch.errors import EmberwatchError
from emberwatch.urls import without_password

FILE = "emberwatch.db"
_WRITE_LOCKS = {
    "sqlite": text("BEGIN IMMEDIATE"),
    # The time-out frees the lock from a copy that hangs while it holds it.
    "postgresql": text(
        "SELECT pg_advisory_xact_lock(1701667429),"
        " set_config('idle_in_transaction_session_timeout', '60s', true)"
    ),
}


class Database:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = folder / FILE
        if not url and not file.exists():  # The folder may be an older one that others can read.
            file.touch(mode=0o600)
        self.name = without_password(url) if url else str(file)
        self.engine = _engine(url or URL.create("sqlite", database=str(file)))
        self._turn = threading.Lock()
        try:
            self._migrate()
        except DBAPIError as error:
            raise EmberwatchError(f"{self.name}: {cause(error)}") from None
        except CommandError as error:
            raise EmberwatchError(f"{self.name}: made by a later release ({error})") from None

    def reading(self) -> Session:
        return Session(self.engine, autoflush=False, expire_on_commit=False)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that no other thread or copy of the server writes beside.

        So nothing needs to guard against races, and speed comes from batches.
        """
        with self._turn, self.reading() as session, session.begin():
            session.execute(_WRITE_LOCKS[self.engine.name])
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "emberwatch.server.store:migrations")
        with self.writing() as session:
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")


def cause(error: Exception) -> str:
    """The driver's own first line, without the statement."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


def _engine(address: str | URL) -> Engine:
    try:
        url = make_url(address)
        backend = url.get_backend_name()
    except (ArgumentError, ValueError):
        backend = None
    if backend in ("postgres", "postgresql") and "@" not in (url.host or ""):
        limits = {"connect_timeout": 5, "tcp_user_timeout": 30_000}
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, connect_args=limits)
    if backend != "sqlite" or url.database in (None, "", ":memory:"):
        raise EmberwatchError(
            "the database must be postgresql://USER:PASSWORD@HOST/NAME, "
            "with the password percent-encoded, or sqlite:///FILE"
        )
    engine = create_engine(url, connect_args={"timeout": 30})
    event.listen(engine, "connect", _tune)
    return engine


def _tune(connection: Any, _: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    connection.execute("PRAGMA cache_size=-32000")  # In kB: a fleet's place in each index.
