import os

import pytest

from emberwatch.corpus.manifest import Corpus


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _own_cache(cache_home, monkeypatch):
    """No test may pass on scores that an earlier run stored."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))


@pytest.fixture(scope="session")
def small_folder(corpus, tmp_path_factory):
    """A few dozen of the validation files, listed in place. It has no other split."""
    folder = tmp_path_factory.mktemp("corpus")
    for sensor, manifest, every in (("sound", "sound.csv", 8), ("picture", "pictures.csv", 12)):
        items = corpus.select(sensor, "validation")
        sized = [item for item in items if item.flame_area][:6]
        fires = [item for item in items if item.fire][:4]
        rows = [
            f"{os.path.relpath(item.path, folder)},{'fire' if item.fire else 'no_fire'},"
            f"<i>{item.kind},{item.group},validation,{item.flame_area or ''}\n"
            for item in dict.fromkeys(items[::every] + sized + fires)
        ]
        (folder / manifest).write_text("file,label,kind,group,split,flame_area\n" + "".join(rows))
    return folder


@pytest.fixture(scope="session")
def small(small_folder):
    return Corpus.load([small_folder])
