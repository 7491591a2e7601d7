import json

from PIL import Image

from emberwatch import Bundle, score_picture, score_sound
from emberwatch.cli.telling import score_line
from emberwatch.demo.scene import picture, sound
from emberwatch.detect.events import Heard
from tests.media.files import cut, noise, write_sound


def test_json_has_the_apis_scores_in_the_order_given(emberwatch, tmp_path):
    samples, frame, bundle = sound("fire", 40), picture("fire"), Bundle.load()
    write_sound(tmp_path / "a.wav", samples)
    Image.fromarray(frame).save(tmp_path / "b.png")
    done = emberwatch("score", "--json", "./a.wav", "b.png", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        *(
            {"file": "./a.wav", "sensor": "sound", "time_s": heard.time_s, "score": heard.score}
            for heard in score_sound(bundle, [samples])
        ),
        {"file": "b.png", "sensor": "picture", "time_s": 0, "score": score_picture(bundle, frame)},
    ]


def test_each_bad_file_gets_one_line_and_the_rest_are_done(emberwatch, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("A shopping list.\n" * 200)
    (tmp_path / "folder").mkdir()
    write_sound(tmp_path / "short.wav", noise(1))
    cut(write_sound(tmp_path / "cut.wav", noise(1)))
    write_sound(tmp_path / "good.wav", noise(4))
    causes = {
        "missing.wav": "No such file",
        "empty.wav": "empty",
        "text.mp3": "not sound",
        "folder": "folder",
        "short.wav": "too short",
        "cut.wav": "cut short",
    }
    for command, key in (("score", "file"), ("watch", "source")):
        done = emberwatch(command, "--json", *causes, "good.wav", cwd=tmp_path)
        assert done.returncode == 1
        assert {json.loads(line)[key] for line in done.stdout.splitlines()} == {"good.wav"}
        for line, (name, cause) in zip(done.stderr.splitlines(), causes.items(), strict=True):
            assert cause in line.partition(f"emberwatch: {name}: ")[2]


def test_people_see_the_uncertain_band_and_names_as_text():
    line = score_line("[red]a\x1b[2J.wav", Heard(3725, 0.5), as_json=False)
    assert line.startswith("[red]a\\x1b[2J.wav   1:02:05  sound      0.500  ")
    assert "uncertain" in line
