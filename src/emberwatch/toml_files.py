"""The one reader of users' TOML files."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from emberwatch.errors import EmberwatchError, describe

LARGEST_BYTES = 100_000
_Model = TypeVar("_Model", bound=BaseModel)


def read_toml(path: Path, model: type[_Model]) -> _Model:
    """Errors name the file and the setting but never its value, which may be a key."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
        if len(data) > LARGEST_BYTES:
            raise EmberwatchError(f"{path}: over {LARGEST_BYTES:,} bytes, so no settings file")
        return model.model_validate(tomllib.loads(text := data.decode("utf-8-sig")))
    except OSError as error:
        raise EmberwatchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise EmberwatchError(f"{path}: TOML must be saved as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EmberwatchError(f"{path}: not TOML: {error}{_culprit(text, error)}") from None
    except ValidationError as error:
        raise EmberwatchError(f"{path}: {describe(error)}") from None


def _culprit(text: str, error: Exception) -> str:
    """Text pasted from a page has quotes and spaces that look like the plain ones."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not character.isascii():
            return f": retype the {unicodedata.name(character, 'character').lower()} there"
    return ""
