"""The tables. Times are seconds since 1970, UTC. Any change here needs a migration."""

from typing import Any, ClassVar

from sqlalchemy import BigInteger, Double, ForeignKey, Index, Integer, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

LARGEST_ID = 2**31 - 1


class Base(DeclarativeBase):
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: Text, float: Double}
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )


class Node(Base):
    __tablename__ = "nodes"

    device: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    latitude: Mapped[float | None] = mapped_column(index=True)
    longitude: Mapped[float | None]
    route: Mapped[str | None]  # The MQTT topic that takes its downlinks.

    heard_at: Mapped[float | None]
    silent_at: Mapped[float | None] = mapped_column(index=True)  # Unless it speaks before.
    battery: Mapped[float | None]
    sound_fault: Mapped[str | None]
    picture_fault: Mapped[str | None]
    sensitivity: Mapped[str | None]
    wanted_sensitivity: Mapped[str | None]
    rssi: Mapped[float | None]
    snr: Mapped[float | None]

    retired: Mapped[bool] = mapped_column(default=False)
    trouble: Mapped[str] = mapped_column(default="")
    told_trouble: Mapped[str] = mapped_column(default="")


class Incident(Base):
    __tablename__ = "incidents"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[str] = mapped_column(index=True)  # open, acknowledged or closed.
    outcome: Mapped[str | None]  # fire or false_alarm.
    cause: Mapped[str]
    late: Mapped[bool]
    started_at: Mapped[float]  # In the forest.
    opened_at: Mapped[float]  # Here.
    acknowledged_at: Mapped[float | None]
    closed_at: Mapped[float | None]
    told_at: Mapped[float | None]
    tell_at: Mapped[float | None] = mapped_column(index=True)
    # If set, this row is closed and empty, and stays only so that its number leads on.
    merged_into: Mapped[int | None]

    episodes: Mapped[list["Episode"]] = relationship(
        back_populates="incident", order_by="Episode.id"
    )


class Episode(Base):
    """One stretch of evidence at one node."""

    __tablename__ = "episodes"
    __table_args__ = (Index(None, "device", "last_at"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    device: Mapped[str] = mapped_column(ForeignKey(Node.device))
    number: Mapped[int]
    sequence: Mapped[int]  # Of its newest message.
    first_at: Mapped[float]
    last_at: Mapped[float] = mapped_column(index=True)
    sound: Mapped[float | None]  # The highest so far.
    picture: Mapped[float | None]
    alarmed: Mapped[bool] = mapped_column(default=False)
    alarm_received: Mapped[bool] = mapped_column(default=False)  # Not only its reminders.
    ended: Mapped[bool] = mapped_column(default=False)
    muted_until: Mapped[float | None]
    incident_id: Mapped[int | None] = mapped_column(ForeignKey(Incident.id), index=True)

    node: Mapped[Node] = relationship()
    incident: Mapped[Incident | None] = relationship(back_populates="episodes")


class Message(Base):
    __tablename__ = "messages"
    __table_args__ = (Index(None, "device", "id"),)

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    device: Mapped[str]
    identity: Mapped[str] = mapped_column(index=True)  # What a retry leaves unchanged.
    kind: Mapped[str]
    sequence: Mapped[int]
    episode: Mapped[int]
    sound: Mapped[float | None]
    picture: Mapped[float | None]
    age_s: Mapped[float | None]
    battery: Mapped[float | None]
    sound_fault: Mapped[str | None]
    picture_fault: Mapped[str | None]
    sensitivity: Mapped[str]
    next_s: Mapped[float | None]
    payload: Mapped[str]

    event_at: Mapped[float]  # When the network heard it, less its age.
    heard_at: Mapped[float]
    stored_at: Mapped[float]
    late: Mapped[bool]
    repeats: Mapped[int]
    network: Mapped[str]
    frame_counter: Mapped[int | None] = mapped_column(BigInteger)
    session: Mapped[str | None]
    rssi: Mapped[float | None]
    snr: Mapped[float | None]
    episode_id: Mapped[int | None] = mapped_column(ForeignKey(Episode.id), index=True)

    part_of: Mapped[Episode | None] = relationship()


class Entry(Base):
    """A line in an incident's log."""

    __tablename__ = "entries"

    id: Mapped[int] = mapped_column(primary_key=True)
    incident_id: Mapped[int] = mapped_column(ForeignKey(Incident.id), index=True)
    at: Mapped[float]
    text: Mapped[str]
    untold: Mapped[bool]

    incident: Mapped[Incident] = relationship()


class Notice(Base):
    __tablename__ = "notices"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    kind: Mapped[str]  # incident, repeat, update, health, digest or test.
    incident_id: Mapped[int | None] = mapped_column(ForeignKey(Incident.id), index=True)
    title: Mapped[str]
    body: Mapped[str]

    deliveries: Mapped[list["Delivery"]] = relationship(back_populates="notice")


class Delivery(Base):
    """One notice on its way to one destination."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "destination", "due_at"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    notice_id: Mapped[int] = mapped_column(ForeignKey(Notice.id), index=True)
    destination: Mapped[str]  # A hash, as its URL is a secret.
    attempts: Mapped[int] = mapped_column(default=0)  # That failed.
    due_at: Mapped[float | None]  # None once sent or given up.
    sent_at: Mapped[float | None]

    notice: Mapped[Notice] = relationship(back_populates="deliveries")


class Outgoing(Base):
    """A downlink that the broker has yet to take."""

    __tablename__ = "outgoing"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    device: Mapped[str]
    route: Mapped[str]
    payload: Mapped[bytes]
    due_at: Mapped[float]


class Fact(Base):
    """A counter, or the last time that something happened."""

    __tablename__ = "facts"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    password_hash: Mapped[str]


class Token(Base):
    """A program's token or, if it expires, a user's login."""

    __tablename__ = "tokens"

    hash: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    role: Mapped[str]
    expires_at: Mapped[float | None]
