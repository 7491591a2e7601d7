import numpy as np

from emberwatch.demo.scene import Act, Scene, picture, sound


def kurtosis(samples):
    return np.mean((samples / samples.std()) ** 4)


def test_the_scene_is_seeded():
    assert np.array_equal(sound("fire", 1), sound("fire", 1))
    assert not np.array_equal(sound("fire", 1), sound("fire", 1, seed=1))
    assert np.array_equal(picture("rain"), picture("rain"))


def test_fire_crackles_rain_hisses_and_neither_clips():
    quiet, rain, fire = (sound(kind, 10) for kind in ("quiet", "rain", "fire"))
    assert kurtosis(fire) > 5 * kurtosis(rain)
    assert 4 * quiet.std() < min(rain.std(), fire.std())
    assert np.mean(np.abs(fire / 32768) > 0.99) < 1e-4


def test_only_the_fire_is_bright_and_it_flickers():
    assert max(picture("quiet").max(), picture("rain").max()) < 200
    assert np.mean(picture("fire") > 220) > 0.03
    assert np.abs(picture("fire", 1) - picture("fire", 2).astype(int)).mean() > 5


def test_the_camera_keeps_time_with_the_sound():
    scene = Scene([Act("quiet", 3), Act("fire", 2)])
    assert [len(samples) for _, samples in scene.play()] == [48_000, 32_000]
    assert [scene.camera(now).max() > 200 for now in (0, 3, 4, 99)] == [False, False, True, True]
