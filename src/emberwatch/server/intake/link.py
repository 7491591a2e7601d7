"""Our connection to the broker."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from emberwatch.radio.mqtt import client_for
from emberwatch.server.intake.dialects import Arrival, Skipped, read
from emberwatch.urls import without_password

CONNECTING = "not yet connected"
ANSWER_S = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Parcel:
    content: Arrival | Skipped
    acknowledge: Callable[[], object]  # Until this is called, the broker keeps its copy.


@dataclass
class Link:
    url: str
    client_id: str
    topics: Sequence[str]
    deliver: Callable[[Parcel], None]
    ca_file: Path | None = None
    group: str | None = None  # Of a shared subscription.
    mqtt5: bool = True

    def __post_init__(self) -> None:
        self.problem: str | None = CONNECTING  # None while we are subscribed.
        self.connections = 0
        self._lost = threading.Event()
        self._stopping = self._spoke = False
        self._client = self._new_client()

    def run(self) -> None:
        """Stays connected until `stop`.

        Each connection has a new client, so that a late acknowledgement cannot be taken for that of
        another message.
        """
        while True:
            self._client.loop_start()
            while not (self._lost.wait(1) or self._ignored()):
                pass
            self._client.disconnect()
            self._client.loop_stop()
            self._lost.clear()
            if self._stopping or self._lost.wait(0.5):
                return
            # MQTT 5 lets a burst wait here, where mosquitto would drop all but 1,000 messages.
            # The Things Stack does not speak it.
            self.mqtt5 ^= not self._spoke
            self._client, self._spoke = self._new_client(), False

    def stop(self) -> None:
        self._stopping = True
        self._lost.set()

    def publish(self, messages: Sequence[tuple[str, bytes]], retain: bool = False) -> bool:
        """Whether the broker took them all."""
        sent = [self._client.publish(topic, body, 1, retain) for topic, body in messages]
        with suppress(RuntimeError, ValueError):
            for info in sent:
                info.wait_for_publish(5)
                if not info.is_published():
                    return False
            return True
        return False

    def _ignored(self) -> bool:
        """Some brokers that lack MQTT 5 neither refuse it nor hang up."""
        return self.mqtt5 and not self._spoke and time.monotonic() - self._opened_at > ANSWER_S

    def _new_client(self) -> Client:
        self._opened_at = math.inf
        client = client_for(
            self.url, self.client_id, persistent=True, ca_file=self.ca_file, mqtt5=self.mqtt5
        )
        client.manual_ack_set(True)
        client.on_socket_open = lambda *_: setattr(self, "_opened_at", time.monotonic())
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: self._fail(f"cannot connect: {sys.exception()}")
        client.on_subscribe = self._subscribed
        client.on_message = self._received
        client.on_disconnect = self._disconnected
        return client

    def _connected(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            if reason != "Unsupported protocol version":
                self._fail(f"refused: {reason}")
            return
        self._spoke = True
        prefix = f"$share/{self.group}/" if self.group else ""
        if self.group:
            client.unsubscribe(list(self.topics))  # Our session may be from before we shared.
        client.subscribe([(prefix + topic, 1) for topic in self.topics])

    def _subscribed(
        self, _: Client, __: Any, ___: int, reasons: list[ReasonCode], *_p: Any
    ) -> None:
        # A network server's own broker refuses the topics of the others.
        if all(reason.is_failure for reason in reasons):
            self._fail("every subscription was refused")
            return
        log.info("Subscribed at %s", without_password(self.url))
        self.connections += 1
        self.problem = None

    def _received(self, client: Client, _: Any, message: MQTTMessage) -> None:
        content: Arrival | Skipped = "junk"
        try:
            again = bool(message.dup or message.retain)
            content = read(bytes(message.payload), message.topic, again)
        except Exception:
            log.exception("An event could not be read")  # Raising would end paho's thread.
        self.deliver(Parcel(content, partial(client.ack, message.mid, message.qos)))

    def _disconnected(self, *_: Any) -> None:
        if self._spoke and not self._stopping:
            self._fail("connection lost")
        elif self.problem == CONNECTING and not (self.mqtt5 or self._stopping):
            self._fail("it hung up without an answer: check the port, and mqtt:// or mqtts://")
        self._lost.set()

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s: %s", without_password(self.url), problem)
        self.problem = problem
