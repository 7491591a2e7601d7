"""Keeps scores between runs, so that trying another rule takes seconds."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return user_cache_path("emberwatch") / "scores"


def cached(key: object, compute: Callable[[], list[Any]]) -> list[Any]:
    """What `compute` gave for this key before. A cache that cannot be used only costs time."""
    path = cache_folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.json"
    with suppress(OSError, ValueError):
        return list(json.loads(path.read_bytes()))
    values = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump(values, file, separators=(",", ":"))
        Path(file.name).replace(path)
    return values
