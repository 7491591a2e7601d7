import subprocess

from emberwatch.firmware.export import export
from emberwatch.firmware.toolchain import GCC
from tests.firmware.models import bundle_with

PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(node C)
add_subdirectory(Emberwatch)
add_executable(node main.c)
target_link_libraries(node emberwatch)
"""
MAIN = """
#include <emberwatch.h>
int16_t samples[256];
int main(void) {
    while (!emberwatch_sound_ready()) emberwatch_sound_push(samples, 256);
    return emberwatch_sound_score();
}
"""


def test_a_cmake_project_links_one_sensor_and_no_heap(emberwatch, program, tmp_path):
    bundle_with().save(tmp_path / "bundle")
    assert emberwatch("export", "--bundle", "bundle", cwd=tmp_path).returncode == 0
    assert "name=Emberwatch" in (tmp_path / "Emberwatch/library.properties").read_text()
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.c").write_text(MAIN)
    options = {
        "SYSTEM_NAME": "Generic",
        "C_COMPILER": program(GCC),
        "C_FLAGS": "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=softfp -Wall -Wextra -Werror",
        "EXE_LINKER_FLAGS": "-nostartfiles -Wl,--entry=main",
    }
    for command in (
        [program("cmake"), "-B", "out", *(f"-DCMAKE_{k}={v}" for k, v in options.items())],
        ["cmake", "--build", "out"],
        ["arm-none-eabi-nm", "out/node"],
    ):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "emberwatch_sound_push" in done.stdout
    assert not any(word in done.stdout for word in ("picture", "alloc", "sbrk"))


def test_a_folder_in_use_is_left_alone(emberwatch, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("mine")
    done = emberwatch("export", tmp_path)
    assert done.returncode == 1
    assert "already exists" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_refused_operator_is_named_and_nothing_is_written(emberwatch, tmp_path):
    bundle = bundle_with(picture=lambda net: net.layer("HARD_SWISH", [net.last], net.shape))
    bundle.save(tmp_path / "mine")
    done = emberwatch("export", "--bundle", "mine", cwd=tmp_path)
    assert done.stderr.startswith("emberwatch: mine: picture.tflite: cannot export HARD_SWISH")
    assert not (tmp_path / "Emberwatch").exists()


def test_the_same_bundle_gives_the_same_library(tmp_path):
    def files(folder):
        export(bundle_with(), folder)
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    assert files(tmp_path / "one") == files(tmp_path / "two")
