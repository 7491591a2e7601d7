"""The link for sites with IP: the same messages, over MQTT. Paho's thread does the waiting."""

from collections import deque
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.reasoncodes import ReasonCode

from emberwatch.node.link import Outcome, State
from emberwatch.radio.mqtt import DOWN_TOPIC, UP_TOPIC, client_for
from emberwatch.urls import without_password

ANSWER_S = 30


class Broker:
    """A `Link`."""

    airtime_us = 0

    def __init__(self, url: str, device: str, ca_file: Path | None = None) -> None:
        self.state: State = "busy"
        self.problem: str | None = None
        self._name, self._device = without_password(url), device
        self._trouble: str | None = f"connecting to {self._name}"  # Paho's thread writes this.
        self._downlinks: deque[bytes] = deque(maxlen=1000)
        self._sending: MQTTMessageInfo | None = None
        self._now = self._sent_at = 0.0
        client = client_for(url, f"emberwatch-node-{device}", persistent=True, ca_file=ca_file)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_connect_fail, client.on_disconnect = self._unreachable, self._disconnected
        client.on_message = self._received
        client.loop_start()
        self._client = client

    def poll(self, now: float) -> list[Outcome | bytes]:
        self._now, self.problem = now, self._trouble
        news: list[Outcome | bytes] = []
        if self._sending is not None:
            if not self._sending.rc and self._sending.is_published():
                news.append("sent")
            elif now - self._sent_at > ANSWER_S:
                news.append("failed")
            if news:
                self._sending = None
        self.state = "ready" if self._sending is None and not self.problem else "busy"
        return news + [self._downlinks.popleft() for _ in range(len(self._downlinks))]

    def send(self, payload: bytes) -> None:
        self.state, self._sent_at = "busy", self._now
        self._sending = self._client.publish(UP_TOPIC.format(device=self._device), payload, qos=1)

    def join(self, urgent: bool) -> None:
        """There is nothing to join."""

    def rejoin(self) -> None:
        """MQTT's keep-alive finds a dead connection."""

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._trouble = f"{self._name} refused the node: {reason}"
        else:
            client.subscribe(DOWN_TOPIC.format(device=self._device), qos=1)

    def _subscribed(self, *_: Any) -> None:
        self._trouble = None  # Even if it was refused: alarms must go, with receipts or without.

    def _unreachable(self, *_: Any) -> None:
        self._trouble = f"cannot reach {self._name}, or trust its certificate"

    def _disconnected(self, *_: Any) -> None:
        self._trouble = self._trouble or f"lost the connection to {self._name}"

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if not message.retain:  # A kept command would be obeyed again at every start.
            self._downlinks.append(bytes(message.payload))
