"""The MQTT client that nodes on IP and the server both use, and the topics between them."""

import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from emberwatch.errors import EmberwatchError

UP_TOPIC, DOWN_TOPIC = "emberwatch/{device}/up", "emberwatch/{device}/down"
DEVICE = re.compile(r"[A-Za-z0-9_-]{1,64}")  # A DevEUI in hexadecimal, or a name.

SESSION_S, UNACKNOWLEDGED = 30 * 86400, 60_000  # What we ask of a broker that speaks MQTT 5.

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FORM = "mqtt[s]://[USER:PASSWORD@]HOST[:PORT], with USER and PASSWORD percent-encoded"


def client_for(
    url: str,
    client_id: str = "",
    *,
    persistent: bool = False,
    ca_file: Path | None = None,
    mqtt5: bool = False,
) -> Client:
    """A client that connects on `loop_start()`, and again whenever the connection is lost.

    Subscribe in `on_connect`: a broker may have forgotten us. With `persistent`, which needs a
    `client_id`, the broker keeps QoS 1 messages for us while we are away.
    """
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS[parts.scheme]
        if parts.scheme not in _PORTS or not parts.hostname or "@" in parts.path + parts.fragment:
            raise ValueError
    except (KeyError, ValueError):
        # Not even a part of it is shown: in a malformed URL, the password may be anywhere.
        raise EmberwatchError(f"the broker's URL must be {_FORM}") from None
    session: dict[str, Any] = {}
    if mqtt5:
        client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5)
        wishes = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        wishes.SessionExpiryInterval = SESSION_S if persistent else 0
        wishes.ReceiveMaximum = UNACKNOWLEDGED
        session = {"clean_start": not persistent, "properties": wishes}
    else:
        client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=not persistent)
    if parts.username:
        client.username_pw_set(unquote(parts.username), unquote(parts.password or "") or None)
    if parts.scheme == "mqtts":
        try:
            client.tls_set_context(ssl.create_default_context(cafile=ca_file))
        except OSError as error:
            raise EmberwatchError(f"{ca_file}: no CA certificate: {error.strerror}") from error
    elif ca_file:
        raise EmberwatchError("a CA file needs an mqtts:// URL: mqtt:// is not encrypted")
    client.reconnect_delay_set(1, 8)
    client.connect_async(parts.hostname, port, keepalive=30, **session)
    return client
