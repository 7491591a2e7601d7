"""What each shipped bundle is made of. Every choice here was made on the validation split."""

from collections.abc import Callable
from dataclasses import dataclass

from emberwatch.detect.settings import FeatureSettings, RuleSettings, SensorRule
from emberwatch.train import sound_networks
from emberwatch.train.fitting import Model, Schedule
from emberwatch.train.mobilenets import MobileNet


@dataclass(frozen=True)
class Listener:
    network: Callable[[FeatureSettings], Model]
    schedule: Schedule


@dataclass(frozen=True)
class SoundRecipe:
    features: FeatureSettings
    windows: int
    listener: Listener
    teacher: Listener | None = None
    narrow: float = 0  # The share of windows that have lost their treble.


@dataclass(frozen=True)
class PictureRecipe:
    network: MobileNet
    schedule: Schedule


@dataclass(frozen=True)
class Recipe:
    description: str
    sound: SoundRecipe
    picture: PictureRecipe
    printed_rule: RuleSettings | None = None  # Without one, a rule is calibrated.


MOBILENET_V2 = "timm/mobilenetv2_100.ra_in1k"
MOBILENET_V3 = "timm/tf_mobilenetv3_small_minimal_100.in1k"

PICTURES = 100_000
TEACHER = PictureRecipe(
    MobileNet("teacher", MOBILENET_V2, (32, 16, 24, 32, 64, 96), (1, 2, 2, 2, 1), head=256),
    Schedule(1500, 1e-3),
)
PAPER_PICTURE = PictureRecipe(
    MobileNet("v2", MOBILENET_V2, (16, 8, 8, 16, 24, 32, 56, 112), (1, 2, 2, 2, 1, 2, 1), 1280),
    Schedule(5000, 3e-3),
)
SMALL_PICTURE = PictureRecipe(
    MobileNet(
        "v3", MOBILENET_V3, (16, 16, 24, 40, 48), (2, 2, 2, 1), 128, uncapped=True, epsilon=1e-3
    ),
    Schedule(16_000, 3e-3),
)

NN1_FEATURES = FeatureSettings(
    window_s=4,
    step_s=2,
    frame=800,
    hop=400,
    fft=1024,
    taper=1,
    bands=40,
    low_hz=300,
    high_hz=8000,
    floor_db=-52,
    step_db=0.25,
    centre="none",
)
NN2_FEATURES = NN1_FEATURES.but(window_s=2, floor_db=-72, step_db=0.33)
# A crackle lasts a few milliseconds, so time matters more than pitch. Taking off the mean makes
# the level irrelevant, and the top band stops short of where resamplers differ.
CRACKLE_FEATURES = FeatureSettings(
    window_s=4,
    step_s=4,
    frame=64,
    hop=64,
    fft=64,
    taper=0.1,
    bands=8,
    low_hz=0,
    high_hz=7400,
    floor_db=-100,
    step_db=0.4,
    centre="window",
)


def _printed(sound_threshold: float) -> RuleSettings:
    return RuleSettings(
        sound=SensorRule(threshold=sound_threshold, count=2),
        picture=SensorRule(threshold=0.823, count=4),
    )


RECIPES = {
    "paper": Recipe(
        "The paper's system: sound NN #1, MobileNetV2 0.35 and the printed rule.",
        SoundRecipe(
            NN1_FEATURES, 90_000, Listener(sound_networks.paper_nn1, Schedule(20_000, 5e-3))
        ),
        PAPER_PICTURE,
        _printed(0.808),
    ),
    "paper-nn2": Recipe(
        "The paper's system with sound NN #2.",
        SoundRecipe(NN2_FEATURES, 60_000, Listener(sound_networks.paper_nn2, Schedule(8000, 5e-3))),
        PAPER_PICTURE,
        _printed(0.940),
    ),
    "default": Recipe(
        "4 ms sound frames, a distilled MobileNetV3, and a rule that adds their evidence.",
        SoundRecipe(
            CRACKLE_FEATURES,
            150_000,
            Listener(sound_networks.crackle, Schedule(150_000, 5e-3)),
            Listener(sound_networks.crackle_teacher, Schedule(40_000, 5e-3, weight_decay=0.1)),
            narrow=0.06,
        ),
        SMALL_PICTURE,
    ),
}
