"""Naming, placing and tuning nodes."""

import re

from sqlalchemy import select

from emberwatch.errors import EmberwatchError
from emberwatch.radio.layout import SENSITIVITIES
from emberwatch.radio.message import Downlink
from emberwatch.server.duty.places import Place
from emberwatch.server.duty.shift import Shift
from emberwatch.server.intake.dialects import NODE, device_name
from emberwatch.server.store.schema import Node
from emberwatch.server.text import LONGEST_NAME, one_line
from emberwatch.tables import Row, parse_table

MOST_NODES, MOST_BYTES = 50_000, 8 * 2**20  # In one file.

# Not `Row.number`, to which 43,318 may be thousands: degrees never are.
_DEGREES = re.compile(
    r"([+-]?)(\d{1,3}(?:[.,]\d*)?(?:e[+-]\d+)?|[.,]\d+)\s*°?\s*([NSEW]?)", re.IGNORECASE
)
# A spreadsheet's last row, as its device and name.
_TOTALS = re.compile(r"(grand |sub)?(totals?|sum):?( [\d.,]+)?", re.IGNORECASE)

Listing = dict[str, tuple[str, Place | None]]  # Names and places by device.


def read_name(typed: str) -> str:
    if len(typed) > 10 * LONGEST_NAME or len(name := one_line(typed)) > LONGEST_NAME:
        raise EmberwatchError(f"a name may have {LONGEST_NAME} characters at most")
    return name


def read_place(latitude: str, longitude: str) -> Place | None:
    if not latitude.strip() and not longitude.strip():
        return None
    return _degrees("latitude", latitude, 90, "NS"), _degrees("longitude", longitude, 180, "EW")


def read_listing(data: bytes, source: str) -> Listing:
    if len(data) > MOST_BYTES:
        raise EmberwatchError(f"{source}: larger than {MOST_BYTES // 2**20} MB: split the file")
    listing: Listing = {}
    for row in parse_table(data, source, ("device", "latitude", "longitude")):
        if _TOTALS.fullmatch(f"{row['device']} {row['name']}".strip()):
            continue
        device, details = _read_row(row)
        if listing.setdefault(device, details) != details:
            raise row.error(f"{device} is listed twice, with different details")
        if len(listing) > MOST_NODES:
            raise row.error(f"more than {MOST_NODES:,} nodes: split the file")
    return listing


def enlist(shift: Shift, listing: Listing) -> None:
    """Adds or updates nodes. A name or place that is left out stays as it is."""
    nodes = {node.device: node for node in shift.db.scalars(select(Node))}
    for device, (name, place) in listing.items():
        if not (node := nodes.get(device)):
            shift.db.add(node := Node(device=device, name=device))
        node.name = name or node.name
        if place:
            node.latitude, node.longitude = place


def retire(node: Node) -> None:
    """Stops watching a node that was taken down, until it speaks again."""
    node.retired, node.silent_at, node.trouble, node.told_trouble = True, None, "", ""


def set_sensitivity(shift: Shift, node: Node, sensitivity: str) -> None:
    if sensitivity not in SENSITIVITIES:
        raise EmberwatchError(f"the sensitivity must be one of {', '.join(SENSITIVITIES)}")
    if not node.route:
        raise EmberwatchError(f"{node.name} cannot be reached until it has sent a message")
    node.wanted_sensitivity = sensitivity
    shift.tell_node(node, Downlink("sensitivity", SENSITIVITIES.index(sensitivity)))


def _read_row(row: Row) -> tuple[str, tuple[str, Place | None]]:
    device = device_name(row["device"].removeprefix("'"))
    if re.fullmatch(r"\d[.,]\d+E\+?\d+|\d{9,15}", device, re.IGNORECASE):
        raise row.error(
            f"device {device} is an EUI that became a number: format its column as text"
        )
    if not NODE.fullmatch(device):
        raise row.error(f"device is {device[:110]!r}: not 16 hexadecimal digits, nor a node's name")
    try:
        return device, (read_name(row.text("name")), read_place(row["latitude"], row["longitude"]))
    except EmberwatchError as error:
        raise row.error(str(error)) from None


def _degrees(name: str, typed: str, most: int, sides: str) -> float:
    if found := _DEGREES.fullmatch(typed.strip().replace("−", "-")):
        sign, value, side = found[1], float(found[2].replace(",", ".")), found[3].upper()
        if value <= most and side in sides and not (sign and side):
            return -value if sign == "-" or side == sides[1] else value
    raise EmberwatchError(f"{name} is {typed[:40]!r}, not decimal degrees from -{most} to {most}")
