import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.server.web.base_map import BaseMap
from tests.server.parts import mbtiles


def test_no_outside_host_is_asked_unless_it_is_named(settings):
    assert BaseMap.of(settings()) == BaseMap.of(settings(tiles="none")) == BaseMap()
    named = BaseMap.of(settings(tiles="https://{s}.tiles.test/{z}/{x}/{y}.png?key=1"))
    assert (named.host, named.credit) == ("https://*.tiles.test", "© OpenStreetMap contributors")


def test_a_file_counts_its_rows_from_the_south(settings, tmp_path):
    file = mbtiles(tmp_path / "my map?.mbtiles", [(11, 327, 1256, b"picture")], format="jpg")
    base_map = BaseMap.of(settings(tiles=file))
    assert (base_map.tile(11, 327, 791), base_map.tile(11, 327, 1256)) == (b"picture", None)
    assert (base_map.host, base_map.zooms, base_map.media_type) == ("", (11, 11), "image/jpeg")


def test_tiles_that_cannot_be_shown_are_refused_by_cause(settings, tmp_path):
    (tmp_path / "notes").write_text("my notes " * 50)
    for tiles, cause in [
        (tmp_path / "missing.mbtiles", "file that exists"),
        ("https://tiles.test/map", "URL with {z}"),
        (tmp_path / "notes", "cannot be read as MBTiles"),
        (mbtiles(tmp_path / "vectors", [(0, 0, 0, b"")], format="pbf"), "vectors are not drawn"),
        (mbtiles(tmp_path / "empty", []), "holds no PNG"),
    ]:
        with pytest.raises(EmberwatchError, match=cause):
            BaseMap.of(settings(tiles=str(tiles)))
