"""Stands in for a gateway and ChirpStack, between simulated modems and a real broker."""

import base64
import json
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from emberwatch.errors import EmberwatchError
from emberwatch.node.simulated_modem import SimulatedModem
from emberwatch.radio.layout import PORT
from emberwatch.radio.message import Downlink, Uplink
from emberwatch.radio.mqtt import client_for

_TOPIC = "application/demo/device/{}/{}"


class NetworkServer:
    """`uplinks` and `downlinks` list what it has taken, each with its DevEUI."""

    def __init__(self, broker_url: str, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.uplinks: list[tuple[str, Uplink]] = []
        self.downlinks: list[tuple[str, Downlink]] = []
        self._modems: dict[str, SimulatedModem] = {}
        subscribed = threading.Event()
        self._client = client = client_for(broker_url)
        client.on_connect = self._subscribe
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = self._queue
        client.loop_start()
        if not subscribed.wait(60):
            self.close()
            raise EmberwatchError("the simulated network cannot reach the broker")

    def add_modem(self, data_rate: int) -> tuple[str, SimulatedModem]:
        eui = f"02de{len(self._modems) + 1:012x}"  # Locally administered.
        modem = SimulatedModem(
            self.clock, partial(self._publish, eui), device_eui=eui, data_rate=data_rate
        )
        self._modems[eui] = modem
        return eui, modem

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _subscribe(self, client: Client, *_: Any) -> None:
        client.subscribe(_TOPIC.format("+", "command/down"), 1)

    def _publish(self, eui: str, payload: bytes) -> None:
        modem = self._modems[eui]
        event = {
            "deviceInfo": {"devEui": eui},
            "fCnt": len(modem.frames),
            "fPort": PORT,
            "data": base64.b64encode(payload).decode(),
            "rxInfo": [{"rssi": -125 + 5 * modem.data_rate, "snr": -12 + 4 * modem.data_rate}],
        }
        self.uplinks.append((eui, Uplink.decode(payload)))
        self._client.publish(_TOPIC.format(eui, "event/up"), json.dumps(event), 1)

    def _queue(self, _: Client, __: Any, message: MQTTMessage) -> None:
        command = json.loads(message.payload)
        eui, payload = command["devEui"], base64.b64decode(command["data"])
        self._modems[eui].queue_downlink(payload)
        self.downlinks.append((eui, Downlink.decode(payload)))
