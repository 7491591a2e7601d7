import json
import os

import pytest

from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.firmware.profile import profile
from emberwatch.media.pictures import read_picture
from emberwatch.media.sound import read_sound
from tests.firmware.models import bundle_with

WITHOUT_CORPUS = {k: v for k, v in os.environ.items() if k != "EMBERWATCH_SHARED"}
KNOWN_WORK = """
#include "mps2.h"
int main(void) {
    meter_start();
    __asm volatile("sub sp, #1000\\n str r0, [sp]\\n .rept 5000\\n nop\\n .endr\\n add sp, #1000");
    meter_stop("known");
}
"""


@pytest.mark.usefixtures("toolchain")
@pytest.mark.parametrize("name", shipped_names())
def test_shipped_bundles_match_the_host_on_real_input_in_half_the_board(name, corpus):
    def spread(sensor, count):
        items = corpus.select(sensor, "validation")
        return [item.path for item in items[:: len(items) // count][:count]]

    recordings = [read_sound(path) for path in spread("sound", 4)]
    frames = [read_picture(path) for path in spread("picture", 3)]
    for costs in profile(Bundle.load(name), recordings, frames).values():
        sound, picture = costs["sound"], costs["picture"]
        assert sound.mismatches == picture.mismatches == []
        assert (sound.inputs_checked, picture.inputs_checked) == (12, 4)
        assert sound.flash_bytes + picture.flash_bytes <= 1_000_000
        assert sound.ram_bytes + picture.ram_bytes <= 512_000
        # Either flash split of a Portenta H7, and each core's RAM, with room for Arduino's core.
        assert sound.flash_bytes <= 524_288 - 250_000
        assert picture.flash_bytes <= 786_432 - 250_000
        assert sound.ram_bytes <= 294_248 - 150_000
        assert picture.ram_bytes <= 523_624 - 150_000
        (loop,) = (part for part in sound.parts if part.name == "loop")
        assert 0 < loop.instructions < Bundle.load(name).settings.features.step_samples / 2


def test_the_meter_counts_known_work(build, tmp_path):
    (tmp_path / "known.c").write_text(KNOWN_WORK)
    _, instructions, stack = build(bundle_with()).run([tmp_path / "known.c"], tmp_path).split()
    assert 5003 <= int(instructions) <= 5015
    assert int(stack) == 1000


@pytest.mark.usefixtures("toolchain")
def test_the_command_needs_no_corpus_and_goes_on_past_a_bad_file(emberwatch, tmp_path):
    bundle_with().save(tmp_path)
    done = emberwatch("profile", "--bundle", tmp_path, "--json", env=WITHOUT_CORPUS)
    line = json.loads(done.stdout)
    assert (done.returncode, done.stderr, line["matches_host"]) == (0, "", True)
    for figures in (line, line["m7"]):
        sound, picture = figures["sound"], figures["picture"]
        assert 125 * 2000 < sound["instructions_per_second"] < 125 * 5000
        assert picture["instructions_per_look"] > 320 * 240
        assert sound["ram_bytes"] > 125 * 16 * 3
        assert picture["ram_bytes"] > 320 * 240 + 2 * 96 * 96
        assert min(sound["flash_bytes"], picture["flash_bytes"]) > 1000

    bad = ["--sound", tmp_path / "bundle.json", "--picture", tmp_path / "absent.png"]
    done = emberwatch("profile", "--bundle", tmp_path, *bad, env=WITHOUT_CORPUS)
    assert done.returncode == 1
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [str(p) for p in bad[1::2]]
    assert f"{line['sound']['instructions_per_second']:,}" in done.stdout
    assert "Matches the host" in done.stdout


def test_missing_programs_come_with_the_command_that_installs_them(emberwatch, tmp_path):
    done = emberwatch("profile", env=WITHOUT_CORPUS | {"PATH": str(tmp_path)})
    assert done.returncode == 1
    assert "apt install gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm" in done.stderr
