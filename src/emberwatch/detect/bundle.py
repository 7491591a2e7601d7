"""A bundle: two networks, and the settings that they were calibrated with."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from emberwatch.detect.frames import SIDE
from emberwatch.detect.network import Network
from emberwatch.detect.scores import Sensor
from emberwatch.detect.settings import BundleSettings, RuleSettings, Sensitivity
from emberwatch.errors import EmberwatchError, describe

SHIPPED = Path(__file__).parent.parent / "bundles"
EXAMPLES = "examples.npz"  # Optional: fires as the networks see them, for adapting to a site.


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/bundle.json"))


@dataclass(frozen=True)
class Bundle:
    name: str
    settings: BundleSettings
    sound_model: bytes = field(repr=False)
    picture_model: bytes = field(repr=False)
    examples: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        features = self.settings.features
        for file, model, size in (
            ("sound.tflite", self.sound_model, features.window_frames * features.bands),
            ("picture.tflite", self.picture_model, SIDE * SIDE),
        ):
            try:
                taken = Network(model).input_size
            except EmberwatchError as error:
                raise EmberwatchError(f"{self.name}: {file}: {error}") from error
            if taken != size:
                raise EmberwatchError(f"{self.name}: {file} takes {taken} values, not {size}")

    @classmethod
    def load(cls, name: str | Path = "default") -> "Bundle":
        """A shipped bundle by its name, or else the one in a folder."""
        folder = SHIPPED / name if name in shipped_names() else Path(name)
        if not folder.is_dir():
            raise EmberwatchError(
                f"{name}: neither a folder nor a shipped bundle ({', '.join(shipped_names())})"
            )
        try:
            text = (folder / "bundle.json").read_text("utf-8-sig", errors="replace")
            return cls(
                str(name),
                BundleSettings.model_validate_json(text),
                (folder / "sound.tflite").read_bytes(),
                (folder / "picture.tflite").read_bytes(),
                (folder / EXAMPLES).read_bytes() if (folder / EXAMPLES).exists() else None,
            )
        except OSError as error:
            raise EmberwatchError(f"{error.filename}: {error.strerror}") from error
        except ValidationError as error:
            raise EmberwatchError(f"{folder / 'bundle.json'}: {describe(error)}") from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "sound.tflite").write_bytes(self.sound_model)
        (folder / "picture.tflite").write_bytes(self.picture_model)
        if self.examples is not None:
            (folder / EXAMPLES).write_bytes(self.examples)
        text = self.settings.model_dump_json(indent=2, exclude_none=True)
        (folder / "bundle.json").write_text(text + "\n", "utf-8")

    def model(self, sensor: Sensor) -> bytes:
        return self.sound_model if sensor == "sound" else self.picture_model

    def rule(self, sensitivity: Sensitivity = "normal") -> RuleSettings:
        if sensitivity == "normal":
            return self.settings.rule
        if sensitivity not in self.settings.sensitivities:
            raise EmberwatchError(f"{self.name} has no calibrated '{sensitivity}' sensitivity")
        return self.settings.sensitivities[sensitivity]

    def but(self, **changes: object) -> "Bundle":
        """The same networks, with some of the settings changed."""
        try:
            return replace(self, settings=self.settings.but(**changes))
        except ValidationError as error:
            raise EmberwatchError(describe(error)) from error
