import json
from dataclasses import replace

import pytest
from PIL import Image

from emberwatch.adapt.site import files_in
from emberwatch.detect.bundle import Bundle
from emberwatch.errors import EmberwatchError
from tests.adapt.made import hum, scene
from tests.media.files import write_sound, write_video


@pytest.fixture
def folder(original, tmp_path):
    original.save(tmp_path / "bundle")
    (tmp_path / "site/May").mkdir(parents=True)
    write_sound(tmp_path / "site/May/a.WAV", hum(100))
    return tmp_path


def test_a_folder_of_everything_with_one_bad_file(emberwatch, folder):
    Image.fromarray(scene(30, 0)).save(folder / "site/a.png")
    write_video(folder / "site/b.mkv", range(70), lambda t: scene(30, t), [(0, hum(70))])
    (folder / "site/broken.mp3").write_text("no sound")
    (folder / "site/notes.txt").write_text("windy")
    done = emberwatch("adapt", "site", "--bundle", "bundle", "--out", "new", "--json", cwd=folder)
    assert done.returncode == 1
    assert "site/broken.mp3: " in done.stderr
    assert "notes.txt" in done.stderr
    record = json.loads(done.stdout)
    assert record["adapted"] == ["sound", "picture"]
    assert Bundle.load(folder / "new").settings.provenance["adaptation"] == record


def test_a_corpus_stands_in_for_stored_fires(emberwatch, original, made_folder, folder):
    replace(original, examples=None).save(folder / "bare")
    arguments = ("adapt", "site", "--bundle", "bare", "--out", "new")
    assert "give --corpus" in emberwatch(*arguments, cwd=folder).stderr
    done = emberwatch(*arguments, "--corpus", made_folder, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "False wakes an hour" in done.stdout
    assert Bundle.load(folder / "new").examples == original.examples


def test_no_bundle_is_overwritten(emberwatch, folder):
    done = emberwatch("adapt", "site", "--bundle", "bundle", "--out", "bundle", cwd=folder)
    assert done.returncode == 1
    assert "already exists" in done.stderr


def test_a_file_named_twice_is_not_both_fitted_and_held_out(folder):
    (folder / "site/loop").symlink_to(folder / "site")
    (folder / "site/._a.wav").write_text("metadata")
    assert len(files_in([folder / "site", folder / "site/May/../May/a.WAV"], print)) == 1


@pytest.mark.parametrize("name", ["fire", "Unlabelled"])
def test_a_folder_that_may_hold_fires_is_not_taken_for_quiet(folder, name):
    (folder / "site" / name).mkdir()
    with pytest.raises(EmberwatchError, match="may hold fires"):
        files_in([folder / "site"], print)
