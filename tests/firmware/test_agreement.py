import numpy as np
import pytest

from emberwatch.firmware import toolchain
from emberwatch.firmware.agreement import hear, see
from emberwatch.firmware.profile import generated_frame, generated_sound
from tests.firmware.models import bundle_with


def along_time(net):
    net.conv(8, (1, 3))
    net.pool("MAX_POOL_2D", (1, 4), padding="SAME")
    net.conv(7, (1, 5), dilation=(1, 2), activation="RELU6")
    net.depthwise((1, 5), (1, 2))
    net.pool("MAX_POOL_2D", (1, 3), (1, 1), "SAME")
    peaks = net.last
    net.pool("AVERAGE_POOL_2D", (1, 4), (1, 1), "SAME")
    net.concatenate(peaks)
    net.reshape(net.shape[2], 1, net.shape[3])
    net.conv(6, (3, 1), (2, 1), "VALID")


def every_shape(net):
    net.conv(8, (3, 3), (2, 2), activation="RELU6")
    net.depthwise((3, 3), (2, 2))
    skip = net.conv(12, (1, 1), activation="NONE")
    net.depthwise((5, 5))
    net.depthwise((3, 3), dilation=(2, 2))
    net.add(skip, "RELU")
    net.pool("MAX_POOL_2D", (3, 3), (2, 2), "SAME")
    net.conv(5, (3, 2), dilation=(2, 3))
    net.depthwise((2, 3), padding="VALID", times=2)
    net.conv(16, (1, 1), (1, 2))
    net.conv(8, (1, 1), activation="NONE")
    net.pool("MAX_POOL_2D", (2, 2), activation="RELU")
    net.pool("AVERAGE_POOL_2D", (3, 3), (2, 1), "SAME")
    net.conv(9, net.shape[1:3], padding="VALID")


def test_every_operator_is_bit_exact(build):
    bundle = bundle_with(along_time, every_shape)
    device = build(bundle)
    frames = [generated_frame(), np.full((240, 320), 255, np.uint8), generated_frame()[:99, :77]]
    trials = hear(device, bundle, generated_sound(32_000)) + see(device, bundle, frames)
    assert [trial.mismatch for trial in trials] == [None] * 7


@pytest.mark.parametrize("scale", [0.061, 0.0003], ids=["shrinking", "growing"])
def test_rounding_is_bit_exact_on_both_sides_of_zero(build, scale):
    def rounding(net):
        net.conv(4, (1, 1), activation="NONE", quantisation=(scale, 0))
        for size in ((1, 1), (1, 2), (3, 1), (2, 2), (2, 3)):
            net.pool("AVERAGE_POOL_2D", size, (1, 2))

    def largest_sums(net):
        net.conv(4, (1, 1), activation="NONE", quantisation=(scale, 0))
        net.pool("AVERAGE_POOL_2D", (16, 16))

    frames = [generated_frame(), np.zeros((240, 320), np.uint8)]
    for layers in (rounding, largest_sums):
        bundle = bundle_with(picture=layers)
        assert [trial.mismatch for trial in see(build(bundle), bundle, frames)] == [None] * 2


def test_ties_and_limits_are_bit_exact_at_any_factor(build):
    def layers(net):
        net.pool("AVERAGE_POOL_2D", (3, 3))
        start = net.conv(5, (1, 1), activation="NONE")
        for factor in (2**-40, 2**-31, 2**-9, 0.25, 0.4999, 0.5, 1):
            net.last = start
            net.depthwise((3, 3), activation="NONE", factor=factor)
            net.add(start)
            net.conv(5, (1, 1), activation="RELU6", quantisation=(0.05, -128), factor=factor)

    bundle = bundle_with(picture=layers)
    assert see(build(bundle), bundle, [generated_frame()])[0].mismatch is None


def test_arduinos_options_and_an_older_gcc_cost_and_compute_the_same(build, monkeypatch):
    def without_intrinsics(folder):
        path = folder / "src/emberwatch_build.h"
        path.write_text(
            "#define _GCC_ARM_ACLE_H\n" + path.read_text().replace("__GNUC__ < 10", "1")
        )

    bundle = bundle_with(along_time, every_shape)
    (usual,) = see(build(bundle), bundle, [generated_frame()])
    arduino = "-mthumb -mfloat-abi=softfp -Os -std=gnu11 -ffunction-sections -fdata-sections"
    monkeypatch.setattr(toolchain, "OPTIONS", arduino.split())
    (trial,) = see(build(bundle, without_intrinsics), bundle, [generated_frame()])
    assert trial.mismatch is None
    assert trial.score.instructions == pytest.approx(usual.score.instructions, rel=0.05)


def test_a_dense_layer_may_have_more_inputs_than_16_bits_count(build):
    bundle = bundle_with(picture=lambda net: net.conv(8, (1, 1)))
    (trial,) = see(build(bundle), bundle, [generated_frame()])
    assert trial.mismatch is None


@pytest.mark.parametrize(
    "features",
    [
        {"fft": 32, "frame": 32, "hop": 32, "taper": 0, "bands": 30, "low_hz": 0},
        {"fft": 64, "frame": 25, "hop": 25, "bands": 1, "centre": "band", "step_db": 4},
        {"taper": 0.25, "centre": "window", "window_s": 4, "step_s": 4, "step_db": 0.125},
        {"fft": 256, "frame": 240, "hop": 80, "centre": "band", "window_s": 3, "high_hz": 3000},
        {"fft": 512, "frame": 400, "hop": 400, "taper": 0.5, "floor_db": -120, "step_db": 1},
        {"fft": 2048, "frame": 2000, "hop": 1000, "low_hz": 3900, "high_hz": 4500, "floor_db": -60},
    ],
    ids=str,
)
def test_features_are_within_a_step_however_samples_are_pushed(build, features):
    bundle = bundle_with(**features)
    settings = bundle.settings.features
    length = settings.window_samples + 2 * settings.step_samples
    tone = (9000 * np.sin(np.arange(length) * 1.61)).astype(np.int16)
    rails = np.resize(np.int16([-32768] * 3 + [32767] * 4), length)
    recordings = [*generated_sound(length), tone, rails, np.zeros(length, np.int16)]
    trials = hear(build(bundle), bundle, recordings)
    assert [trial.mismatch for trial in trials] == [None] * 15


def test_a_wrong_table_or_layer_is_found(build):
    def spoil(folder):
        for name, right, wrong in (
            ("emberwatch_spectrum.h", "rise[] = {\n", "rise[] = {\n 9 +"),
            ("emberwatch_picture_network.c", "bias[] = {\n", "bias[] = {\n 9999 +"),
        ):
            path = folder / "src" / name
            path.write_text(path.read_text().replace(right, wrong, 1))

    bundle = bundle_with()
    device = build(bundle, spoil)
    assert "steps from the host's" in hear(device, bundle, generated_sound(16_000))[0].mismatch
    assert "layer 2 (CONV_2D)" in see(device, bundle, [generated_frame()])[0].mismatch
