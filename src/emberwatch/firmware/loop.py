"""What the node's C takes from the Python that it mirrors: constants, rules and the layout."""

from dataclasses import dataclass
from types import ModuleType
from typing import get_args

from emberwatch.detect import episodes, frames, health, rule, scene, scores
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.events import FaultReason
from emberwatch.detect.settings import Sensitivity
from emberwatch.radio import airtime, layout, message, policy

FASTEST_DATA_RATE = 5  # Beyond it, `Region.uplink_us` no longer falls.


@dataclass(frozen=True)
class Packed:
    """A field of a message, in integers."""

    field: layout.Field
    at: int  # In bits.

    @property
    def names(self) -> list[str]:
        named = any(isinstance(value, str) for value in self.field.values)
        return [str(value).upper() for value in self.field.values] if named else []

    @property
    def numbers(self) -> list[int]:
        """Probabilities are out of `scores.CERTAIN`."""
        return [
            round(value * scores.CERTAIN) if isinstance(value, float) else value
            for value in self.field.values
            if isinstance(value, int | float)
        ]


def context(bundle: Bundle) -> dict[str, object]:
    """For the templates of `library/src/node`."""
    settings = bundle.settings
    calibrated: list[Sensitivity] = ["normal", *settings.sensitivities]
    return {
        "features": settings.features,
        "frames": frames,
        "scores": scores,
        "constants": {m.__name__: _constants(m) for m in (rule, episodes, health, scene, policy)},
        "rules": {name: rule.Rule(bundle.rule(name)) for name in calibrated},
        "faults": get_args(FaultReason),
        "patience_s": health.PATIENCE_S,
        "urgencies": list(policy.Urgency),
        "regions": airtime.REGIONS,
        "data_rates": range(FASTEST_DATA_RATE + 1),
        "layout": layout,
        "size": message.size,
        "uplink": _packed(layout.UPLINK),
        "downlink": _packed(layout.DOWNLINK),
    }


def _constants(module: ModuleType) -> dict[str, int]:
    """Those that the module defines itself."""
    return {
        name: value
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, int) and not hasattr(scores, name)
    }


def _packed(fields: tuple[layout.Field, ...]) -> dict[str, Packed]:
    return {f.name: Packed(f, sum(e.bits for e in fields[:i])) for i, f in enumerate(fields)}
