"""The network servers' JavaScript codec."""

import json
from importlib.resources import files
from string import Template

from emberwatch.radio.layout import DOWNLINK, PORT, UPLINK, VERSION, Field


def javascript() -> str:
    template = Template(files(__package__).joinpath("codec.js").read_text("utf-8"))
    return template.substitute(
        port=PORT, version=VERSION, uplink=_table(UPLINK), downlink=_table(DOWNLINK)
    )


def _table(layout: tuple[Field, ...]) -> str:
    rows = (
        json.dumps({"name": field.name, "bits": field.bits, "values": field.values or None})
        for field in layout
    )
    return "[\n  " + ",\n  ".join(rows) + "\n]"
