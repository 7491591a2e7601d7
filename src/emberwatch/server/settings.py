"""The server's settings. Each can also be given as an environment variable, EMBERWATCH_NAME."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from emberwatch.errors import EmberwatchError, describe


def _like(pattern: str, rule: str) -> AfterValidator:
    """As `Field(pattern=...)`, whose error would show people the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


Site = Annotated[
    str, _like(r"https?://\S+", "must begin with https:// or http://, and hold no space")
]
Application = Annotated[str, _like(r"\+|[^/+#]+", "must be one application's ID, without / + or #")]
Port = Annotated[int, Field(ge=0, le=65535)]  # 0 takes any free one.
Urls = Annotated[
    list[str], NoDecode, BeforeValidator(lambda v: v.split() if isinstance(v, str) else v)
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EMBERWATCH_", env_ignore_empty=True)

    data: Path = Path("emberwatch-data")
    database: str | None = Field(None, repr=False)
    host: str = "127.0.0.1"
    port: Port = 8080
    public_url: Site | None = None
    token: str | None = Field(None, repr=False)
    tiles: str = "none"  # A tile server would learn where the nodes are.
    tiles_credit: str | None = None
    keep_heartbeats: float | None = Field(None, ge=1)  # Days.

    mqtt: str | None = Field(None, repr=False)
    mqtt_ca: Path | None = None
    broker_port: Port = 1883
    application: Application = "+"
    share: bool = False
    home_assistant: bool = False

    notify: Urls = Field([], repr=False)
    radius_m: float = Field(1000, gt=0, le=100_000)
    window_s: float = Field(3 * 3600, gt=0, le=24 * 3600)
    repeat_s: float = Field(600, ge=1)
    digest_hour: int = Field(8, ge=0, le=23)

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """From options, where None leaves the choice to the environment or the default."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise EmberwatchError(describe(error)) from None
