import json

import pytest

from emberwatch import Bundle, EmberwatchError
from emberwatch.detect.bundle import shipped_names


@pytest.fixture
def folder(tmp_path):
    Bundle.load("paper").save(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", shipped_names())
def test_a_saved_bundle_loads_the_same(tmp_path, name):
    bundle = Bundle.load(name)
    bundle.save(tmp_path)
    loaded = Bundle.load(tmp_path)
    assert vars(loaded) == vars(bundle) | {"name": str(tmp_path)}


@pytest.mark.parametrize(("name", "threshold"), [("paper", 0.808), ("paper-nn2", 0.94)])
def test_the_papers_bundles_have_its_printed_rules(name, threshold):
    rule = Bundle.load(name).rule()
    assert (rule.sound.threshold, rule.sound.count) == (threshold, 2)
    assert (rule.picture.threshold, rule.picture.count, rule.look_every_s) == (0.823, 4, 4)


def test_settings_saved_by_a_windows_editor_load(folder):
    text = (folder / "bundle.json").read_text()
    (folder / "bundle.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert Bundle.load(folder).settings == Bundle.load("paper").settings


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(EmberwatchError, match=r"papr: neither .*default, paper"):
        Bundle.load("papr")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("bundle.json", None, "No such file"),
        ("bundle.json", b"{", "Invalid JSON"),
        ("sound.tflite", None, "No such file"),
        ("sound.tflite", b"", "not a TensorFlow Lite model"),
        ("picture.tflite", b"not a model at all", "not a TensorFlow Lite model"),
        ("sound.tflite", Bundle.load("paper").picture_model, "takes 9216 values"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(folder, file, content, cause):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    with pytest.raises(EmberwatchError, match=f"{file}.*{cause}"):
        Bundle.load(folder)


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["format"], 2, "format"),
        (["rule", "sound", "threshold"], 80.8, "rule.sound.threshold"),
        (["rule", "sound", "treshold"], 0.5, "rule.sound.treshold"),
        (["rule", "duty"], {"listen_s": 2, "period_s": 60}, "duty cycle"),
        (["features", "hop"], 399, "hop must divide"),
    ],
)
def test_a_bad_setting_is_named(folder, keys, value, cause):
    part = whole = json.loads((folder / "bundle.json").read_text())
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    (folder / "bundle.json").write_text(json.dumps(whole))
    with pytest.raises(EmberwatchError, match=cause):
        Bundle.load(folder)


def test_a_sensitivity_must_have_been_calibrated():
    with pytest.raises(EmberwatchError, match="no calibrated 'high'"):
        Bundle.load("paper").but(sensitivities={}).rule("high")
