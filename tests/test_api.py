import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import emberwatch
from emberwatch.demo.scene import picture, sound
from tests.media.files import write_sound


def test_every_exported_name_is_there_and_no_other():
    assert all(getattr(emberwatch, name) for name in emberwatch.__all__)
    with pytest.raises(AttributeError):
        _ = emberwatch.np


def test_the_detector_needs_no_media_library():
    code = "import sys, emberwatch; emberwatch.Detector; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs" / "watching.md").read_text()
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "forest.wav", sound("fire", 40))
    Image.fromarray(picture("fire")).save("forest.jpg")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert "fire at" in capsys.readouterr().out
