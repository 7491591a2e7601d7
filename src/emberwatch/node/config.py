"""What `node.toml` holds."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.detect.settings import DutyCycle, Sensitivity, Settings
from emberwatch.errors import EmberwatchError
from emberwatch.media.live import live_address
from emberwatch.radio.airtime import REGIONS
from emberwatch.radio.mqtt import DEVICE
from emberwatch.toml_files import read_toml


def _hexadecimal(digits: int) -> BeforeValidator:
    def clean(value: object) -> str:
        """As network servers' consoles give them: `00 11`, `00:11` or `0x00, 0x11`."""
        text = re.sub(r"0x|[\s:,{}-]", "", value.lower()) if isinstance(value, str) else ""
        if not re.fullmatch(f"[0-9a-f]{{{digits}}}", text):
            raise ValueError(f"must be {digits} hexadecimal digits, in quotes")
        return text

    return BeforeValidator(clean)


_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class LorawanConfig(Settings):
    port: str
    region: str
    sub_band: int | None = Field(None, ge=1, le=8)
    join_eui: Annotated[str, _hexadecimal(16)] = "0" * 16
    app_key: Annotated[str, _hexadecimal(32)] = Field(repr=False)

    @field_validator("region")
    @classmethod
    def _known(cls, region: str) -> str:
        if region.upper() not in REGIONS:
            raise ValueError(f"must be one of {', '.join(REGIONS)}")
        return region.upper()

    @model_validator(mode="after")
    def _has_sub_bands(self) -> Self:
        # Without one, seven uplinks in eight would miss an ordinary gateway's channels.
        if (self.sub_band is None) == (self.region == "US915"):
            raise ValueError("US915 needs a sub_band (often 2), and no other region takes one")
        return self


class MqttConfig(Settings):
    url: str = Field(repr=False)
    device: str = Field(pattern=f"^{DEVICE.pattern}$")
    ca_file: Path | None = None


class CollectConfig(Settings):
    """The limits hold while it is off too, for what was collected before."""

    on: bool = False
    quota_mb: float = Field(200, ge=1, le=10_000)
    keep_days: float = Field(30, gt=0, le=3650)


class NodeConfig(Settings):
    format: Literal[1] = 1
    sound: str | None = Field(None, min_length=1, repr=False)  # A stream's URL may hold a password.
    camera: str | None = Field(None, min_length=1, repr=False)
    bundle: str = "default"
    sensitivity: Annotated[Sensitivity, _ANY_CASE] = "normal"
    duty: DutyCycle | None = None
    outbox: Path = Path("state/outbox.sqlite")
    battery: Path | None = None
    collect: CollectConfig = CollectConfig()
    lorawan: LorawanConfig | None = None
    mqtt: MqttConfig | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.sound is None and self.camera is None:
            raise ValueError("a node needs sound or a camera")
        if (self.lorawan is None) == (self.mqtt is None):
            raise ValueError("keep exactly one of [lorawan] and [mqtt]")
        return self

    @classmethod
    def load(cls, file: Path) -> "NodeConfig":
        """With its paths made absolute."""
        config = read_toml(file, cls)

        def path(name: str | Path) -> Path:
            return file.absolute().parent / Path(name).expanduser()

        def source(name: str | None) -> str | None:
            return name if name is None or live_address(name) else str(path(name))

        mqtt = config.mqtt
        return config.but(
            sound=source(config.sound),
            camera=source(config.camera),
            bundle=config.bundle if config.bundle in shipped_names() else str(path(config.bundle)),
            outbox=path(config.outbox),
            battery=config.battery and path(config.battery),
            mqtt=mqtt and mqtt.but(ca_file=mqtt.ca_file and path(mqtt.ca_file)),
        )

    @property
    def collected(self) -> Path:
        """Not a setting, so that no change of settings leaves moments behind for ever."""
        return self.outbox.parent / "collected"

    def load_bundle(self) -> Bundle:
        """The duty cycle holds whichever sensitivity an operator picks."""
        bundle = Bundle.load(self.bundle)
        bundle.rule(self.sensitivity)
        if self.duty is None:
            return bundle
        others = bundle.settings.sensitivities
        return bundle.but(
            rule=bundle.rule().but(duty=self.duty),
            sensitivities={name: rule.but(duty=self.duty) for name, rule in others.items()},
        )

    def read_battery(self) -> float | None:
        """In percent; None if there is no gauge, or it cannot be read just now."""
        try:
            percent = float(self.battery.read_text("ascii")) if self.battery else -1
        except (OSError, ValueError):
            return None
        return percent if 0 <= percent <= 100 else None


def write_example(file: Path) -> None:
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise EmberwatchError(f"{file}: exists already, and is left as it is") from None
    with os.fdopen(descriptor, "wb") as out:
        out.write(files(__package__).joinpath("node.toml").read_bytes())
