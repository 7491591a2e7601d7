"""How many false alarms an owner can live with, and what it takes to show it."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.special import bdtr  # Importing scipy.stats would take a second more.

from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.material import SECTION_S, SECTIONS_PER_DAY, Material

DOUBT = 0.05
CLEAN_TRIALS = -math.log(DOUBT)  # About 3 / rate trials without an event show that rate.


@dataclass(frozen=True, slots=True)
class Budget:
    """Shares of quiet sections, and looks in an hour of them."""

    slideshow: float = 0.005
    fixed: float = 0.01
    suspected: float = 0.02  # From both sensors together, and from a lone one.
    looks: float = 180

    def __post_init__(self) -> None:
        if not self.looks > 0:
            raise EmberwatchError("the budget must allow some looks")
        if not all(0 < share < 1 for share in (self.slideshow, self.fixed, self.suspected)):
            raise EmberwatchError(
                "a false-alarm budget must be over 0 and under 100% of sections, "
                f"which is {SECTIONS_PER_DAY} alarms a day"
            )

    @classmethod
    def per_day(cls, alarms: float) -> "Budget":
        return cls(alarms / SECTIONS_PER_DAY, alarms / SECTIONS_PER_DAY)

    def check(self, material: Material, sections: int) -> None:
        """Refuses a budget that this much quiet material could not show to be met."""
        share = min(self.slideshow, self.fixed)
        goal = f"{share:.3%} false sections ({share * SECTIONS_PER_DAY:.2g} alarms a day)"
        sounds, pictures = (
            len({item.group for item in items if not item.fire})
            for items in (material.sounds, material.pictures)
        )
        # A false alarm fools both sensors, so the rates that each can show multiply.
        if (more := CLEAN_TRIALS / math.sqrt(share * sounds * pictures)) > 1:
            raise EmberwatchError(
                f"too little quiet material to show {goal}: validation has {sounds} no-fire sound "
                f"groups and {pictures} picture groups, and needs about "
                f"{math.ceil(sounds * more):,} and {math.ceil(pictures * more):,}"
            )
        if (needed := math.ceil(CLEAN_TRIALS / share)) > sections:
            raise EmberwatchError(
                f"too few quiet sections to show {goal}: that takes {needed:,} "
                f"({needed * SECTION_S / 3600:,.0f} h), not {sections:,}; "
                "raise --quiet, or calibrate's --takes"
            )


def allowed(share: float, sections: int) -> int:
    """The most false sections that still put the rate under `share`, with 95% confidence."""
    too_many = bisect_left(range(sections), DOUBT, key=lambda k: bdtr(k, sections, min(share, 1)))
    return max(too_many - 1, 0)
