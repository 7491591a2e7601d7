"""What lies under the nodes on the map: nothing, the owner's MBTiles file, or a tile server."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup

from emberwatch.errors import EmberwatchError
from emberwatch.server.settings import Settings

USUAL_CREDIT = "© OpenStreetMap contributors"
DEEPEST = 30
_KINDS = {"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "webp": "image/webp"}


@dataclass(frozen=True)
class BaseMap:
    url: str = ""  # Leaflet's template.
    credit: str = ""
    zooms: tuple[int, int] = (0, DEEPEST)
    file: Path | None = None
    media_type: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> "BaseMap":
        tiles, credit = settings.tiles, settings.tiles_credit
        if tiles.lower() == "none":
            return cls()
        if tiles.startswith(("http://", "https://")) and "{z}" in tiles:
            return cls(tiles, credit or USUAL_CREDIT)
        if "://" in tiles or not (file := Path(tiles).resolve()).is_file():
            raise EmberwatchError(
                "--tiles must be an MBTiles file that exists, or a URL with {z}, {x} and {y}"
            )
        about = dict(_ask(file, "SELECT name, value FROM metadata"))
        zooms = _ask(
            file, "SELECT (SELECT min(zoom_level) FROM tiles), (SELECT max(zoom_level) FROM tiles)"
        )[0]
        if not (kind := _KINDS.get(about.get("format", "png"))) or None in zooms:
            raise EmberwatchError(
                f"{file}: holds no PNG, JPEG or WebP tiles; vectors are not drawn"
            )
        credit = credit or Markup(about.get("attribution") or "").striptags()
        return cls("/tiles/{z}/{x}/{y}", credit, zooms, file, kind)

    @property
    def host(self) -> str:
        """The outside host that browsers may ask, as a Content Security Policy names it."""
        parts = urlsplit(self.url.replace("{s}", "*"))
        return parts.netloc and f"{parts.scheme}://{parts.netloc}"

    def tile(self, zoom: int, x: int, y: int) -> bytes | None:
        query = "SELECT tile_data FROM tiles WHERE (zoom_level, tile_column, tile_row) = (?, ?, ?)"
        # The file counts rows from the south.
        rows = self.file and _ask(self.file, query, zoom, x, 2**zoom - 1 - y)
        return rows[0][0] if rows else None


def _ask(file: Path, query: str, *values: int) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise EmberwatchError(f"{file}: cannot be read as MBTiles: {error}") from None
