"""What `bundle.json` holds."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

SAMPLE_RATE = 16_000
LONGEST_RUN = 64

Probability = Annotated[float, Field(gt=0, lt=1)]
Seconds = Annotated[int, Field(ge=1, le=86_400)]
Sensitivity = Literal["low", "normal", "high"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: object) -> Self:
        """A validated copy with some fields changed."""
        return self.model_validate({**dict(self), **changes})


class FeatureSettings(Settings):
    """A log-mel spectrogram. `frame`, `hop` and `fft` are in samples."""

    window_s: int = Field(ge=1, le=4)
    step_s: int = Field(ge=1, le=4)
    frame: int = Field(ge=16)
    hop: int = Field(ge=16)
    fft: Literal[32, 64, 128, 256, 512, 1024, 2048]
    taper: float = Field(ge=0, le=1)  # Of a Tukey window: 0 is none, 1 is Hann.
    bands: int = Field(ge=1, le=128)
    low_hz: float = Field(ge=0)
    high_hz: float = Field(le=SAMPLE_RATE / 2)
    floor_db: float = Field(ge=-140, le=0)
    step_db: float = Field(ge=0.125, le=4)  # One int8 step of the network's input.
    centre: Literal["none", "window", "band"]  # Which mean level is taken off.

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.hop <= self.frame <= self.fft:
            raise ValueError("hop, frame and fft must be in rising order")
        if self.step_samples % self.hop or self.frame % self.hop:
            raise ValueError("hop must divide the frame and the step")
        if self.window_s % self.step_s:
            raise ValueError("step_s must divide window_s")
        if self.low_hz >= self.high_hz:
            raise ValueError("low_hz must be under high_hz")
        return self

    @property
    def step_samples(self) -> int:
        return self.step_s * SAMPLE_RATE

    @property
    def window_samples(self) -> int:
        return self.window_s * SAMPLE_RATE

    @property
    def window_frames(self) -> int:
        return (self.window_samples - self.frame) // self.hop + 1


class SensorRule(Settings):
    """One sensor's evidence is the lowest, or the mean, of its last `count` scores."""

    threshold: Probability  # Sound wakes the camera here; a picture confirms here.
    count: int = Field(ge=1, le=LONGEST_RUN)
    combine: Literal["every", "mean"] = "every"
    alone: Probability | None = None  # Suspects, with the other sensor out. Else `threshold`.
    strong: Probability | None = None  # Suspects, though the other sensor disagrees.


class DutyCycle(Settings):
    """Listen for `listen_s` of every `period_s`, and for as long as something is heard."""

    listen_s: Seconds
    period_s: Seconds

    @model_validator(mode="after")
    def _fits_the_period(self) -> Self:
        if self.listen_s > self.period_s:
            raise ValueError("listen_s must not exceed period_s")
        return self


class RuleSettings(Settings):
    sound: SensorRule
    picture: SensorRule
    joint: Probability | None = None  # An alarm also needs this of the two logits' sum.
    look_every_s: Seconds = 4
    rest_s: Seconds | None = None  # After a look in vain, the same sound waits this long.
    patrol_s: Seconds | None = None  # Look this often even in silence.
    stale_s: Seconds | None = None  # A scene unchanged for this long is no evidence.
    duty: DutyCycle | None = None

    @model_validator(mode="after")
    def _looks_do_not_add_up(self) -> Self:
        if self.picture.combine != "every":
            raise ValueError("repeated looks are one piece of evidence: combine must be 'every'")
        return self


class BundleSettings(Settings):
    format: Literal[1] = 1
    description: str
    features: FeatureSettings
    rule: RuleSettings
    sensitivities: dict[Literal["low", "high"], RuleSettings] = {}
    provenance: dict[str, Any] = {}

    @model_validator(mode="after")
    def _listens_for_whole_windows(self) -> Self:
        step, window = self.features.step_s, self.features.window_s
        for duty in (rule.duty for rule in (self.rule, *self.sensitivities.values()) if rule.duty):
            if duty.listen_s < window or duty.listen_s % step or duty.period_s % step:
                raise ValueError(
                    f"a duty cycle is in multiples of {step} s, and listens for {window} s or more"
                )
        return self
