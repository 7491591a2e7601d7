"""Uplinks as the network servers wrap them."""

import base64
import json
from datetime import UTC, datetime

from chirpstack_api import integration
from google.protobuf.json_format import MessageToJson

from emberwatch.radio.layout import PORT
from emberwatch.radio.message import Uplink

EUI = "70b3d57ed0000001"
ALARM = Uplink("alarm", 1, 1, 0.93, 0.88, battery=80, next_s=300)


def eui(number):
    return f"70b3d57ed{number:07x}"


def chirpstack(uplink=ALARM, device=EUI, counter=0, at=None, session="00189440", port=PORT):
    """A topic and a body, made from ChirpStack's own protobuf message."""
    payload = uplink if isinstance(uplink, bytes) else uplink.encode()
    event = integration.UplinkEvent(f_port=port, f_cnt=counter, data=payload, dev_addr=session)
    event.device_info.dev_eui, event.device_info.application_id = device, "forest"
    event.rx_info.add(rssi=-112, snr=-4.5)
    event.rx_info.add(rssi=-97, snr=6.25)
    if at is not None:
        event.time.FromNanoseconds(int(at * 1e9))
    return f"application/forest/device/{device}/event/up", MessageToJson(event).encode()


def things_stack(uplink=ALARM, device=EUI, counter=0, at=None, session="AYx0b/1+Zw==", **more):
    message = {
        "session_key_id": session,
        "f_port": PORT,
        "frm_payload": base64.b64encode(uplink.encode()).decode(),
        "rx_metadata": [{"gateway_ids": {"gateway_id": "hill"}, "rssi": -97, "snr": 6.25}],
        "network_ids": {"net_id": "000013", "tenant_id": "ttn"},
    } | ({"f_cnt": counter} if counter else {})
    identifiers = {
        "device_id": f"eui-{device}",
        "application_ids": {"application_id": "forest"},
        "dev_eui": device.upper(),
    }
    event = {"end_device_ids": identifiers, "uplink_message": message} | more
    if at is not None:
        event["received_at"] = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S.%f}123Z"
    return f"v3/forest@ttn/devices/eui-{device}/up", json.dumps(event).encode()
