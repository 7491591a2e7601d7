"""The events of ChirpStack, The Things Stack and our own nodes, and their downlinks."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    AwareDatetime,
    BaseModel,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from emberwatch.radio.layout import PORT
from emberwatch.radio.message import MessageError, Uplink
from emberwatch.radio.mqtt import DEVICE, DOWN_TOPIC, UP_TOPIC
from emberwatch.server.text import LONGEST_NAME, one_line

MOST_BYTES = 256 * 1024  # An event heard by a hundred gateways takes a quarter of this.
SIMULATED = "-simulated"
NODE = re.compile(r"[A-Za-z0-9_-]{1,100}")
_CLOCK_SET = 1e9  # An earlier time, before 2001, is from a clock that was never set.

# Why something was skipped: it is no uplink event, or it carries no message of ours.
Skipped = Literal["junk", "foreign"]


@dataclass(frozen=True, slots=True)
class Arrival:
    """One of our messages, and what the network says about it."""

    device: str
    uplink: Uplink
    network: str = "mqtt"
    route: str | None = None
    name: str | None = None
    heard_at: float | None = None
    frame_counter: int | None = None
    session: str | None = None
    rssi: float | None = None
    snr: float | None = None
    redelivered: bool = False  # The broker may have given it to us before.


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    with suppress(ValidationError):
        return validate(value)


T = TypeVar("T")
Maybe = Annotated[T | None, WrapValidator(_or_none)]  # No odd detail may cost us an alarm.
Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.@=-]{1,100}$")]  # Safe in a topic.
Decibels = Annotated[float, Field(ge=-300, le=300)]


def _at(*paths: str, default: Any = None) -> Any:
    choices = (AliasPath(*path.split(".")) for path in paths)
    return Field(default, validation_alias=AliasChoices(*choices))


class _Reception(BaseModel):
    rssi: Maybe[Decibels] = None
    snr: Maybe[Decibels] = None
    time: Maybe[AwareDatetime] = _at("nsTime", "received_at")


class _Event(BaseModel):
    """ChirpStack's name for each field, then The Things Stack's. Both leave out zeros."""

    eui: Maybe[Word] = _at("deviceInfo.devEui", "end_device_ids.dev_eui")
    name: Maybe[str] = _at("deviceInfo.deviceName", "end_device_ids.device_id")
    application: Maybe[Word] = _at(
        "deviceInfo.applicationId", "end_device_ids.application_ids.application_id"
    )
    data: Maybe[str] = _at("data", "uplink_message.frm_payload")
    port: Maybe[int] = _at("fPort", "uplink_message.f_port")
    counter: Maybe[Annotated[int, Field(ge=0, lt=2**32)]] = _at(
        "fCnt", "uplink_message.f_cnt", default=0
    )
    session: Maybe[Annotated[str, Field(pattern=r"^[!-~]{1,100}$")]] = _at(
        "devAddr", "uplink_message.session_key_id", "end_device_ids.dev_addr"
    )
    time: Maybe[AwareDatetime] = _at("time", "received_at", "uplink_message.received_at")
    receptions: Maybe[list[_Reception]] = _at("rxInfo", "uplink_message.rx_metadata")

    # The Things Stack's alone.
    uplink_message: Any = None
    device_id: Maybe[Word] = _at("end_device_ids.device_id")
    tenant: Maybe[Word] = _at("uplink_message.network_ids.tenant_id")
    simulated: Maybe[bool] = None


def topics(application: str = "+") -> list[str]:
    return [
        f"application/{application}/device/+/event/up",
        f"v3/{application}/devices/+/up",
        UP_TOPIC.format(device="+"),
    ]


def read(body: bytes, topic: str = "", redelivered: bool = False) -> Arrival | Skipped:
    """What came on an MQTT topic or, without one, through a webhook."""
    try:
        match topic.split("/"):
            case ["emberwatch", device, "up"] if DEVICE.fullmatch(device):
                route, uplink = DOWN_TOPIC.format(device=device), Uplink.decode(body)
                return Arrival(device_name(device), uplink, route=route, redelivered=redelivered)
            case ["application" | "v3", application, _, device, *_] if len(topic) <= 300:
                return _read_event(body, application, device, redelivered)
            case [""]:
                return _read_event(body, None, None, redelivered)
    except MessageError:
        return "foreign"
    except ValueError:
        pass
    return "junk"


def device_name(typed: str) -> str:
    """The one spelling of a DevEUI. Any other name is kept as it is."""
    if re.fullmatch(r"(0x)?[0-9a-f]{2}([-: ]?[0-9a-f]{2}){7}", typed, re.IGNORECASE):
        return re.sub("^0x|[-: ]", "", typed.lower())
    return typed


def wrap_downlink(route: str, payload: bytes) -> bytes:
    """What to publish on `route` to give a node `payload`."""
    data = base64.b64encode(payload).decode()
    command: object
    match route.split("/"):
        case ["application", _, _, eui, *_]:
            command = {"devEui": eui, "confirmed": False, "fPort": PORT, "data": data}
        case ["v3", *_]:
            command = {"downlinks": [{"f_port": PORT, "frm_payload": data, "priority": "NORMAL"}]}
        case _:
            return payload
    return json.dumps(command).encode()


def _read_event(
    body: bytes, application: str | None, address: str | None, redelivered: bool
) -> Arrival | Skipped:
    if len(body) > MOST_BYTES:
        return "junk"
    event = _Event.model_validate_json(body)
    if event.uplink_message is None:
        network, application = "chirpstack", application or event.application
        address = address or event.eui
        device, route = event.eui or address, "application/{}/device/{}/command/down"
    else:
        network, address = "things-stack", address or event.device_id
        if not application and event.application:
            application = event.application + (f"@{event.tenant}" if event.tenant else "")
        # A device that was activated by hand may have no EUI.
        device = event.eui or (address and f"{(application or '').partition('@')[0]}_{address}")
        route = "v3/{}/devices/{}/down/push"
    if not device or not NODE.fullmatch(device):
        return "junk"
    if event.port != PORT:
        return "foreign"
    uplink = Uplink.decode(base64.b64decode(event.data or ""))
    if event.simulated:  # Typed into the console: an exercise, which the real node has no part in.
        return Arrival(device_name(device) + SIMULATED, uplink, network)
    receptions = event.receptions or []
    times = (time.timestamp() for time in (event.time, *(r.time for r in receptions)) if time)
    return Arrival(
        device_name(device),
        uplink,
        network,
        route=route.format(application, address) if application and address else None,
        name=one_line((event.name or "")[:LONGEST_NAME]),
        heard_at=next((time for time in times if time > _CLOCK_SET), None),
        frame_counter=event.counter,
        session=event.session,
        rssi=max((r.rssi for r in receptions if r.rssi is not None), default=None),
        snr=max((r.snr for r in receptions if r.snr is not None), default=None),
        redelivered=redelivered,
    )
