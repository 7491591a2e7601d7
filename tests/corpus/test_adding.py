import csv
import json
from collections import Counter

import numpy as np
import pytest
from PIL import ImageOps

from emberwatch import EmberwatchError
from emberwatch.corpus import staging
from emberwatch.corpus.adding import add
from emberwatch.corpus.files import as_wav
from emberwatch.corpus.layouts.search import Hints
from emberwatch.corpus.likeness import like_pictures, picture_marks
from emberwatch.corpus.manifest import Corpus
from emberwatch.corpus.report import check
from emberwatch.media.sound import read_sound
from tests.corpus.made import fill, put, scene
from tests.media.files import noise, write_sound


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "raw/fire").mkdir(parents=True)
    return tmp_path / "raw"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def items(*folders):
    return {item.source: item for item in Corpus.load(folders).items}


def test_splits_are_60_20_20_and_stay_as_data_is_added(raw, out):
    fill(raw / "fire", range(3))
    fill(raw / "no_fire", range(10, 20))
    assert add(out, [raw]).added == 13
    first = items(out)
    assert len({(item.fire, item.split) for item in first.values()}) == 6
    fill(raw / "fire", range(3, 10))
    report = add(out, [raw])
    assert (report.added, report.left_out) == (7, {"exact copies": 13})
    assert first.items() < items(out).items()
    assert [share.files for share in report.balance] == [6, 2, 2] * 2
    assert report.balance == check([out]).balance


def test_resized_mirrored_and_re_encoded_pictures_are_one_group(raw, out):
    fill(raw / "fire", range(6))
    add(out, [raw])
    scene(1).resize((70, 40)).save(raw / "fire/1-small.jpg", quality=30)
    ImageOps.mirror(scene(2)).point(lambda v: v // 2).save(raw / "fire/2-dark.webp")
    add(out, [raw])
    found = items(out)
    assert len({item.group for item in found.values()}) == 6
    assert found["fire/1-small.jpg"].group == found["fire/1.png"].group
    assert found["fire/2-dark.webp"].group == found["fire/2.png"].group


def test_a_re_encoded_excerpt_joins_its_recording(raw, out):
    for seed in range(4):
        put(raw / f"fire/{seed}.wav", seed, seconds=10)
    write_sound(raw / "fire/cut.mp3", noise(10, 2)[33_333:99_999] // 3, "libmp3lame", 44_100)
    add(out, [raw])
    found = items(out)
    assert len({item.group for item in found.values()}) == 4
    assert found["fire/cut.mp3"].group == found["fire/2.wav"].group


def test_a_fixed_cameras_frames_are_linked_without_comparing_all_pairs():
    random, still = np.random.default_rng(0), np.asarray(scene(0)) // 2
    marks = [picture_marks(still + random.integers(0, 9, still.shape, np.uint8))] * 2000
    pairs = list(like_pictures(marks))
    assert len(pairs) < 20 * len(marks)
    assert {(index, index + 1) for index in range(1999)} <= set(pairs)


def test_regions_are_cut_exactly_and_stay_in_one_group(raw, out, monkeypatch):
    monkeypatch.setattr(staging, "PIECE_S", 4)
    recording = put(raw / "night.wav", 0, seconds=20)
    put(raw / "night.txt", "0.5\t2\tfire\n10\t20.2\train\n")
    assert not add(out, [recording]).problems
    fire, *rain = found = Corpus.load([out]).items
    assert len({item.group for item in found}) == 1
    assert len(rain) == 3
    assert np.array_equal(read_sound(fire.path), noise(20)[8000:32_000])
    assert np.array_equal(np.concatenate([read_sound(i.path) for i in rain]), noise(20)[160_000:])
    put(raw / "night.txt", "3\t4\tfire\n30\t40\train\n")
    report = add(out, [raw])
    assert report.added == 0
    assert "20.0 s long, but a label ends at 40 s" in report.problems[0]


def test_a_sliver_or_a_silent_fire_is_named(raw, out):
    (raw / "fire/short.wav").write_bytes(as_wav(noise(1)[:3000]))
    (raw / "fire/silent.wav").write_bytes(as_wav(np.zeros(16_000, np.int16)))
    report = add(out, [raw])
    assert [problem.rpartition("/")[2] for problem in report.problems] == [
        "short.wav: shorter than 0.25 s",
        "silent.wav: labelled fire where it is silent",
    ]


def test_clips_of_one_freesound_recording_are_one_group(raw, out):
    for take, seed in (("A", 1), ("B", 2)):
        put(raw / f"audio/1-7-{take}-0.wav", seed)
        put(raw / "meta/esc50.csv", f"filename,category,src_file\n1-7-{take}-0.wav,dog,7\n")
        add(out, [raw])
    assert list(Counter(item.group for item in Corpus.load([out]).items).values()) == [2]


def test_leaks_across_corpora_are_found_and_can_be_avoided(raw, out, tmp_path):
    fill(raw / "fire", range(5))
    add(out, [raw])
    held_out = next(item for item in items(out).values() if item.split == "test")
    copy = put(tmp_path / "more/fire/copy.jpg", int(held_out.source[5]))
    add(tmp_path / "blind", [copy.parent])
    (leak,) = check([out, tmp_path / "blind"]).leaks
    assert (list(leak), leak["test"]) == (["train", "test"], [str(held_out.path)])
    add(tmp_path / "wise", [copy.parent], beside=[out])
    assert not check([out, tmp_path / "wise"]).leaks
    report = add(
        tmp_path / "third",
        [put(copy.with_suffix(".webp"), int(held_out.source[5]))],
        beside=[out, tmp_path / "blind"],
    )
    assert report.added == 0
    assert "would leak" in next(iter(report.left_out))


def test_a_freesound_recording_is_known_by_its_credit_in_another_corpus(raw, out, tmp_path):
    address = "http://www.freesound.org/people/a%20b/sounds/7/"
    put(out / "sound.csv", f"file,label,group,split,credit\na.wav,fire,1,test,by a b ({address})")
    put(out / "a.wav", 0)
    put(raw / "audio/1-7-B-12.wav", 1)
    put(raw / "meta/esc50.csv", "filename,category,src_file\n1-7-B-12.wav,crackling_fire,7\n")
    add(tmp_path / "blind", [raw])
    assert len(check([out, tmp_path / "blind"]).leaks) == 1
    with pytest.raises(EmberwatchError, match=r"recording 7 is in both test .* and train"):
        Corpus.load([out, tmp_path / "blind"])
    add(tmp_path / "wise", [raw], beside=[out])
    assert {item.split for item in Corpus.load([out, tmp_path / "wise"]).items} == {"test"}


@pytest.mark.parametrize(
    ("file", "cause"), [("sound/fire/0123456789abcdef.wav", "content"), ("/data/a.wav", "file")]
)
def test_one_file_in_two_splits_does_not_load(tmp_path, file, cause):
    for split in ("train", "test"):
        put(tmp_path / split / "sound.csv", f"file,label,group,split\n{file},fire,1,{split}\n")
    with pytest.raises(EmberwatchError, match=f"the {cause} .* is in both train"):
        Corpus.load([tmp_path / "train", tmp_path / "test"])


def test_two_corpora_may_use_one_group_name(tmp_path):
    for split in ("train", "test"):
        put(tmp_path / split / "sound.csv", f"file,label,group,split\na.wav,fire,1,{split}\n")
    corpus = Corpus.load([tmp_path / "train", tmp_path / "test", tmp_path / "test"])
    assert len(corpus.items) == len({item.group for item in corpus.items}) == 2


def test_text_stays_text_and_the_users_columns_stay(raw, out):
    put(out / "old.png", 9)
    put(out / "pictures.csv", "file;label;group;split;my note\nold.png;fire;1;test;keep me\n")
    put(raw / "fire/=cmd()/a.png", 0)
    add(out, [raw], Hints("2024-01", "+x", '@é, "b";=c'))
    item = items(out)["fire/=cmd()/a.png"]
    assert (item.kind, item.dataset, item.credit) == ("=cmd()", "2024-01", '@é, "b";=c')
    old, new = csv.DictReader((out / "pictures.csv").read_text("utf-8-sig").splitlines())
    assert old["my_note"] == "keep me"
    assert {new[name][0] for name in ("kind", "dataset", "licence", "credit")} == {"'"}


def test_a_folder_of_other_files_is_left_alone(raw, out):
    put(raw / "fire/a.png", 0)
    with pytest.raises(EmberwatchError, match="holds other files"):
        add(raw, [out])


def test_the_commands_name_bad_files_and_do_the_rest(raw, out, emberwatch):
    fill(raw / "fire", range(3))
    put(raw / "fire/broken.wav", "not sound")
    put(raw / "no_fire/0.png", 0)
    done = emberwatch("data", "add", out, raw, raw / "nowhere", "--licence", "CC0")
    assert done.returncode == 1
    assert "Added 2 files" in done.stdout
    for cause in ("broken.wav: not sound", "both fire and no_fire", "nowhere: No such file"):
        assert cause in done.stderr
    done = emberwatch("data", "check", out, "--json")
    assert (done.returncode, json.loads(done.stdout)["licences"]) == (0, {"CC0": 2})
    items(out)["fire/1.png"].path.unlink()
    assert "No such file" in check([out]).problems[0]
