"""The example's sketches against stand-in headers. Arduino's own core cannot be installed here."""

import subprocess
from pathlib import Path

import pytest

from emberwatch.firmware.export import export
from emberwatch.firmware.toolchain import FLOATING_POINT, GCC
from tests.firmware.models import bundle_with

HEADERS = ("Arduino", "RPC", "PDM", "MKRWAN", "MBRBlockDevice", "TDBStore", "camera", "himax")


@pytest.mark.parametrize(
    ("core", "own", "others"),
    [
        ("m4", ["listener_run", "sound_network"], ["picture", "looker", "sender", "ledger"]),
        (
            "m7",
            ["looker_run", "sender_run", "picture_network"],
            ["emberwatch_sound", "listener", "decider"],
        ),
    ],
)
def test_each_sketch_is_a_whole_board_for_its_own_tasks_alone(program, tmp_path, core, own, others):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    export(bundle_with(), tmp_path)
    for header in HEADERS:
        (tmp_path / f"{header}.h").write_text(f'#include "{Path(__file__).with_name("arduino.h")}"')
    options = f"-mcpu=cortex-{core} -mfpu={FLOATING_POINT[core]} -mfloat-abi=softfp -Os"
    gcc = [program(GCC), *options.split(), "-ffunction-sections", "-fdata-sections", "-I.", "-Isrc"]
    (sketch,) = tmp_path.glob(f"examples/Portenta_{core.upper()}/*.ino")
    strict = "-std=gnu++14 -fno-exceptions -Wall -Wextra -Werror"
    run(*gcc, *strict.split(), "-c", "-x", "c++", sketch, "-o", "sketch.o")
    # As Arduino does, give the linker every object and let it drop what the sketch does not reach.
    roots = "-r -nostdlib -Wl,--gc-sections,-u,_Z5setupv,-u,_Z4loopv"
    sources = [*tmp_path.glob("src/*.c"), *tmp_path.glob("src/node/*.c")]
    run(*gcc, *roots.split(), "sketch.o", *sources, "-o", "image.o")

    defined = run("arm-none-eabi-nm", "--defined-only", "image.o")
    assert [name for name in own if f"emberwatch_{name}" not in defined] == []
    assert [name for name in others if name in defined] == []
    called = run("arm-none-eabi-objdump", "--reloc", "image.o").split()
    assert [n for n in called if n.startswith("emberwatch") and f" {n}\n" not in defined] == []
