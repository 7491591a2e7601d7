import json

import pytest

from emberwatch.corpus.layouts.found import Found, LeftOut, Unusable
from emberwatch.corpus.layouts.names import label_of
from emberwatch.corpus.layouts.search import Hints, search
from tests.corpus.made import put


@pytest.fixture
def read(tmp_path):
    """Lays out files, and gives what is found in them, or else the entries of another type."""

    def read(files, wanted=Found, **hints):
        for name, content in files.items():
            put(tmp_path / "set" / name, content)
        return [e for e in search(tmp_path / "set", Hints(**hints)) if isinstance(e, wanted)]

    return read


@pytest.mark.parametrize(
    ("label", "names"),
    [
        (True, "fire,Fire,FIRE,fire_images,01 Fires,FireImages,forest fire,Flame,Feuer"),
        (False, "no_fire,No Fire,nofire,NoFire,non-fire,non_fire_images,not fire,0_Neutral"),
        (None, "fire_dataset,fireworks,fire truck,fire or no fire,smoke,unlabelled,1"),
    ],
)
def test_labels_as_people_spell_them(label, names):
    assert {label_of(name) for name in names.split(",")} == {label}


def test_folders_give_label_and_kind_and_a_title_gives_neither(read):
    names = ["Fire/a.JPG", "train/No-Fire/Rain/b.wav", "smoke/c.jpg", "Fire/._a.jpg", "Fire/d.mp4"]
    files = {f"wildfire/{name}": "" for name in names} | {"wildfire/Fire/a.txt": "a caption"}
    assert [(f.path.name, f.sensor, f.fire, f.kind) for f in read(files)] == [
        ("a.JPG", "picture", True, ""),
        ("b.wav", "sound", False, "rain"),
    ]
    assert len(read({}, LeftOut)) == 2


@pytest.mark.parametrize(
    "labels",
    [
        {"fire/a.jpg": (True, ""), "fire/other/b.jpg": (True, "other")},
        {"fire/quiet/a.wav": (True, "quiet"), "no_fire/campfire/b.wav": (False, "campfire")},
        {"forest fire/flame/a.jpg": (True, ""), "forest fire/normal/b.jpg": (False, "")},
        {"fire/a.jpg": None, "fire/fire/b.jpg": (True, ""), "fire/no fire/c.jpg": (False, "")},
        {"fire/a.jpg": None, "fire/fire/b.jpg": (True, ""), "fire/normal/c.jpg": (False, "")},
        {
            "fire/fire/a.wav": (True, "fire"),
            "fire/stove/b.wav": (True, "stove"),
            "no_fire/c.wav": (False, ""),
        },
        {
            "wildfire/a.jpg": None,
            "wildfire/flame/b.jpg": (True, ""),
            "wildfire/normal/c.jpg": (False, ""),
        },
        {"other/fire/a.jpg": (True, ""), "other/normal/b.jpg": (False, "")},
    ],
)
def test_a_folder_inside_a_label_is_a_kind_unless_it_is_plainly_a_label(read, labels):
    found = {f.source: (f.fire, f.kind) for f in read(dict.fromkeys(labels, ""))}
    assert found == {name: label for name, label in labels.items() if label}


def test_a_link_back_up_is_followed_once(read, tmp_path):
    read({"fire/a.jpg": ""})
    (tmp_path / "set/fire/again").symlink_to(tmp_path / "set")
    assert len(read({})) == 1


def test_esc50_keeps_each_clips_author(read):
    fire, pig = read(
        {
            "ESC-50-master/meta/esc50.csv": "filename,fold,target,category,esc10,src_file,take\n"
            "1-7-A-12.wav,1,12,crackling_fire,True,7,A\n1-8-B-2.wav,1,2,pig,False,8,B\n",
            "ESC-50-master/LICENSE": "- [1-7-A.ogg]: clip derived from a (1).wav "
            "(http://www.freesound.org/people/maker/sounds/7/) by maker [CC-BY]\n",
        }
    )
    assert (fire.fire, pig.fire, pig.kind) == (True, False, "pig")
    assert (fire.licence, pig.licence) == ("CC BY 3.0", "CC BY-NC 3.0")
    assert fire.path.parts[-2:] == ("audio", "1-7-A-12.wav")
    assert fire.source == "https://freesound.org/s/7/"
    assert fire.credit.endswith("recorded by maker (CC-BY)")


def test_fsd50k_keeps_licences_and_leaves_out_what_may_be_fire(read):
    info = {"1": {"title": "", "license": "CC0", "uploader": "maker"}}
    files = {
        "FSD50K.ground_truth/dev.csv": 'fname,labels,mids,split\n1,"Crackle,Fire",,train\n'
        '2,"Fireworks,Explosion",,val\n3,Crackle,,train\n',
        "FSD50K.dev_audio/1.wav": "",
    }
    assert "holds the licences" in read(files, Unusable)[0].problem
    found = read({"FSD50K.metadata/dev_clips_info_FSD50K.json": json.dumps(info)})
    assert [(f.path.name, f.fire, f.kind, f.licence) for f in found] == [
        ("1.wav", True, "fire", "CC0"),
        ("2.wav", False, "fireworks", "unstated"),
    ]


def test_fsd50k_may_lie_in_doubled_folders_among_other_data(read):
    files = {
        "FSD50K.ground_truth/FSD50K.ground_truth/eval.csv": "fname,labels,mids\n1,Fire,/m/02_41",
        "FSD50K.metadata/FSD50K.metadata/eval_clips_info_FSD50K.json": "{}",
        "FSD50K.eval_audio/FSD50K.eval_audio/1.wav": "",
        "mine/fire/a.wav": "",
    }
    assert sorted(f.path.name for f in read(files) if f.path.exists()) == ["1.wav", "a.wav"]
    assert read({}, LeftOut) == [LeftOut("FSD50K.dev_audio, which is not there")]


def test_d_fires_empty_and_overhanging_boxes_are_read(read):
    boxes = "1 .5 .25 1.05625 .5\n1 0.3296875 0.815 0.0 0.00277\n0 0.8125 0.3375 0.0 0.0"
    (found,) = read({"images/AoF06155.jpg": "", "labels/AoF06155.txt": boxes})
    assert (found.flame_area, found.licence[:3]) == (0.5, "CC0")


def test_a_class_without_a_word_for_a_name_may_be_fire(read):
    files = {"images/a.jpg": "", "labels/a.txt": "0 .5 .5 1 1", "a.yaml": "names: ['0', fire]"}
    assert "which YOLO class is fire" in read(files, Unusable)[0].problem


def test_lists_of_classes_that_disagree_are_not_guessed_between(read):
    files = {"images/a.jpg": "", "labels/a.txt": "0 .5 .5 1 1", "a.yaml": "names: [fire, smoke]"}
    assert read(files | {"classes.txt": "Fire\nSmoke"})[0].fire
    assert "named in two ways" in read({"b.yaml": "names: [smoke, fire]"}, Unusable)[0].problem


def test_in_d_fire_class_0_is_smoke(read):
    boxes = ["0 .5 .5 1 1\n", "1 .25 .25 .5 .5\r\n1 .5 .5 .5 .5\r\n0 .5 .5 1 1", ""]
    files = {f"train/labels/WEB0000{n}.txt": text for n, text in enumerate(boxes)}
    files |= {f"train/images/WEB0000{n}.jpg": "" for n in range(4)}
    assert [(f.path.stem[-1], f.fire, f.flame_area, f.dataset) for f in read(files)] == [
        ("1", True, 7 / 16, "D-Fire"),
        ("2", False, None, "D-Fire"),
        ("3", False, None, "D-Fire"),
    ]
    assert read({}, smoke_is_fire=True)[0].fire


@pytest.mark.parametrize(
    ("pictures", "labels", "names"),
    [
        ("train/images", "train/labels", {"data.yaml": "nc: 2\nnames: ['Fire', 'smoke']"}),
        ("images/val", "labels/val", {"a.yml": "names:\n  0: fire\n  1: smoke"}),
        ("obj", "obj", {"obj.names": "fire\r\nsmoke\r\n"}),
        ("images", "labels", {"labels/classes.txt": "\ufefffire\nsmoke"}),
    ],
)
def test_other_yolo_sets_must_name_their_classes(read, pictures, labels, names):
    files = {f"{pictures}/a.jpg": "", f"{labels}/a.TXT": "0 0 0 .5 0 .5 .5 0 .5"}
    assert "which YOLO class is fire" in read(files, Unusable)[0].problem
    assert not read({})
    assert read({}, classes=["fire"])[0].flame_area == read(names)[0].flame_area == 0.25


@pytest.mark.parametrize("line", ["2 .5 .5 .1 .1", "0 120 80 30 30", "0 .5 .5", "fire .5 .5 1 1"])
def test_a_bad_box_is_named(read, line):
    files = {"images/a.jpg": "", "labels/a.txt": f"\n{line}", "classes.txt": "fire"}
    assert "a.txt, line 2" in read(files, Unusable)[0].problem


def test_pictures_that_nobody_boxed_are_not_taken_for_no_fire(read):
    assert not read({"images/a.jpg": "", "labels/a.xml": "<fire/>", "classes.txt": "fire"})


def test_roboflow_copies_are_one_family_under_its_licence(read):
    files = {"data.yaml": "names: [fire]\nroboflow:\n  license: CC BY 4.0\n  version: 2"}
    files |= {"images/a_jpg.rf.1.jpg": "", "images/a_jpg.rf.2.jpg": "", "labels/a_jpg.rf.1.txt": ""}
    assert [(f.family, f.licence) for f in read(files)] == [("a_jpg", "CC BY 4.0")] * 2


@pytest.mark.parametrize("track", ["night.txt", "Label Track.txt"])
def test_a_label_track_gives_its_regions_and_fire_wins_an_overlap(read, track):
    text = '\ufeff0,0\t9,5\tRain\r\n\\\t100.0\t900.0\r\n\r\n"2e0"\t4.0\tFire: far\n5\t5\towl\n'
    assert [(f.stretch_s, f.fire, f.kind) for f in read({"night.wav": "", track: text})] == [
        ((0, 2), False, "rain"),
        ((4, 9.5), False, "rain"),
        ((2, 4), True, "far"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "1\t2\tfire truck",
        "1\t2\tcrackling",
        "1\t2\t",
        "1\t2\tfire?",
        "1\t2\ttűz",
        "1,5,2,5,fire",
        "about 1\t2\tfire",
        "2\t1\tfire",
    ],
)
def test_a_doubtful_region_is_named_and_nothing_of_its_track_is_taken(read, line):
    files = {"a.wav": "", "a.txt": f"0\t1\train\n{line}\n"}
    assert "a.txt, line 2" in read(files, Unusable)[0].problem
    assert not read({})


@pytest.mark.parametrize(
    "text",
    [
        "Night 3\n\nStart\tEnd\tLabel\n0.5\t2\tfire: far, low\t\t\n\t\t\n",
        "start;end;label\n0,5;2;fire: far, low\n;;\n",
        '"0,5",2,"fire: far, low"',
        "0.5, 2, fire: far,low",
        "0,5   2,0  fire: far, low",
    ],
)
def test_a_track_may_come_back_from_a_spreadsheet(read, text):
    (found,) = read({"a.wav": "", "a.txt": text})
    assert (found.stretch_s, found.fire, found.kind.replace(" ", "")) == ((0.5, 2), True, "far,low")


def test_slivers_of_a_region_are_left_out(read):
    (found,) = read({"a.wav": "", "a.txt": "0.99\t5.1\twind\n1\t5\tfire\n7\t7.01\tfire\n"})
    assert (found.stretch_s, len(read({}, LeftOut))) == ((1, 5), 3)


def test_a_track_of_no_recording_is_named(read):
    files = {"a.wav": "", "b.wav": "", "Labels.txt": "0\t1\tfire"}
    assert "Labels.txt: a label track of no recording" in read(files, Unusable)[0].problem
