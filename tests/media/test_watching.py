import io

import av
import numpy as np
import pytest
from PIL import Image

from emberwatch import Alarm, EmberwatchError, Fault, Heard, Looked, Suspected, score_file, watch
from emberwatch.demo.scene import picture
from emberwatch.media.sources import tracks_of
from tests.media.files import (
    RATE,
    add_sound,
    bundle_with,
    clock_face,
    cut,
    noise,
    sound_packets,
    tenths,
    write_sound,
    write_video,
)

EAGER, UNMOVED = bundle_with(1e-9), bundle_with(1 - 1e-9)


def news(*source, bundle=EAGER, **pair):
    *events, summary = watch(bundle, *source, **pair)
    return [(type(e), e.time_s) for e in events if not isinstance(e, Heard | Looked)], summary


@pytest.fixture
def still(tmp_path):
    Image.fromarray(picture("fire")).save(tmp_path / "still.jpg")
    return tmp_path / "still.jpg"


def test_a_video_with_sound_raises_an_alarm(tmp_path):
    found, summary = news(write_video(tmp_path / "a.mp4", tenths(20), sounds=[(0, noise(20))]))
    assert found == [(Alarm, 18)]
    assert (summary.windows, summary.missing, summary.notes) == (9, (), ())
    assert summary.seconds == pytest.approx(20, abs=0.1)


def test_one_sensor_only_suspects_and_the_other_is_named(tmp_path, still):
    for path, time_s, missing in (
        (write_sound(tmp_path / "a.wav", noise(10)), 6, "picture"),
        (write_video(tmp_path / "a.mp4", tenths(13.5)), 12, "sound"),
        (still, 12, "sound"),
    ):
        found, summary = news(path)
        assert (found, summary.missing) == ([(Suspected, time_s)], (missing,))


def test_a_short_video_says_that_it_was_too_short(tmp_path):
    found, summary = news(write_video(tmp_path / "a.mp4", tenths(3.5)))
    assert (found, summary.too_short, summary.seconds) == ([], True, 3.5)


@pytest.mark.parametrize(("rate", "noted"), [(8000, True), (11_025, True), (16_000, False)])
def test_sound_without_its_high_pitches_gets_a_note(tmp_path, still, rate, noted):
    _, summary = news(sound=write_sound(tmp_path / "a.wav", noise(20), rate=rate), camera=still)
    assert [f"sampled at {rate} Hz" in note for note in summary.notes] == [True] * noted


def test_sound_goes_with_a_picture_a_folder_or_a_video(tmp_path, still):
    sound = write_sound(tmp_path / "a.wav", noise(20))
    for camera in (still, tmp_path, write_video(tmp_path / "a.mp4", tenths(10))):
        found, summary = news(sound=sound, camera=camera)
        assert (found, summary.seconds) == ([(Alarm, 18)], 20)


def test_each_picture_of_a_folder_gets_a_look_or_a_note(tmp_path):
    for number in range(7):
        Image.fromarray(picture("fire", number)).save(tmp_path / f"{number}.png")
    looks = [event.score for event in watch(EAGER, tmp_path) if isinstance(event, Looked)]
    assert looks == [next(score_file(EAGER, tmp_path / f"{n}.png")).score for n in range(7)]
    _, summary = news(sound=write_sound(tmp_path / "a.wav", noise(9)), camera=tmp_path)
    assert "the sound ended at picture 3 of 7" in summary.notes
    assert "sound and video files (1) were not watched" in news(tmp_path)[1].notes[-1]


def test_when_one_track_ends_early_the_other_carries_on(tmp_path):
    def face(time_s):
        return clock_face(time_s + 1)

    deaf = write_video(tmp_path / "deaf.mkv", tenths(50), face, [(0, noise(3))])
    found, summary = news(deaf)
    assert (found, summary.seconds) == ([(Fault, 24), (Suspected, 36)], 50)
    blind = write_video(tmp_path / "blind.mkv", tenths(1), face, [(0, noise(60))])
    assert [kind for kind, _ in news(blind)[0]] == [Fault, Suspected]


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("mp4", "aac")])
def test_cover_art_is_no_camera(tmp_path, still, suffix, codec):
    with av.open(tmp_path / f"a.{suffix}", "w") as container:
        track, art = add_sound(container, codec, RATE), container.add_stream("mjpeg", 1)
        art.cctx.width, art.cctx.height, art.cctx.pix_fmt = 320, 240, "yuvj420p"
        art.disposition = av.stream.Disposition.attached_pic
        cover = av.Packet(still.read_bytes())
        cover.stream, cover.pts, cover.dts = art, 0, 0
        container.mux([cover, *sound_packets(track, noise(5) / 32768), *track.encode(None)])
    with av.open(tmp_path / f"a.{suffix}") as container:
        assert container.streams.video
    assert tracks_of(tmp_path / f"a.{suffix}") == (True, False)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_video(tmp_path, suffix):
    first, *rest = (Image.fromarray(clock_face(second + 1)) for second in range(9))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=1000)
    assert [look.time_s for look in score_file(EAGER, tmp_path / f"a.{suffix}")] == [0, 4, 8]


def test_a_video_scores_windows_and_pictures_in_order(tmp_path):
    path = write_video(tmp_path / "a.mp4", tenths(9), sounds=[(0, noise(9))])
    assert [(type(event), event.time_s) for event in score_file(EAGER, path)] == [
        *((Looked, 0), (Heard, 4), (Looked, 4), (Heard, 6), (Heard, 8), (Looked, 8))
    ]


@pytest.mark.parametrize("run", [watch, score_file])
@pytest.mark.parametrize("sounds", [[], [(0, noise(20))]], ids=["silent", "with sound"])
@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", {}), ("mp4", {"movflags": "faststart"}), ("mkv", {})]
)
def test_a_video_cut_short_is_named(tmp_path, run, sounds, suffix, options):
    path = cut(write_video(tmp_path / f"a.{suffix}", tenths(20), sounds=sounds, **options), 0.8)
    with pytest.raises(EmberwatchError, match=rf"a\.{suffix}: cut short"):
        list(run(UNMOVED, path))


def test_inputs_in_the_wrong_place_are_named(tmp_path, still):
    sound = write_sound(tmp_path / "a.wav", noise(5))
    (tmp_path / "empty").mkdir()
    for pair, cause in (
        ({"sound": still}, "still.jpg: a picture, where sound is needed"),
        ({"sound": write_video(tmp_path / "a.mp4", [0])}, "a.mp4: has no sound"),
        ({"camera": sound}, "a.wav: has no picture"),
        ({"camera": tmp_path / "empty"}, "empty: no pictures"),
        ({"source": sound, "camera": still}, "either"),
        ({}, "needs sound or a camera"),
    ):
        with pytest.raises(EmberwatchError, match=cause):
            list(watch(EAGER, **pair))


def test_damaged_files_give_scores_or_our_own_error(tmp_path):
    jpeg, random = io.BytesIO(), np.random.default_rng(0)
    Image.fromarray(picture("quiet")).save(jpeg, "JPEG")
    originals = [
        jpeg.getvalue(),
        write_sound(tmp_path / "a.wav", noise(5)).read_bytes(),
        write_sound(tmp_path / "a.flac", noise(5), "flac").read_bytes(),
        write_video(tmp_path / "a.mp4", tenths(5), sounds=[(0, noise(5))]).read_bytes(),
    ]
    outcomes = set()
    for original in originals * 20:
        data = np.frombuffer(original, np.uint8).copy()
        data[random.integers(-2000, 200, 12)] = random.integers(256, size=12)
        (tmp_path / "damaged").write_bytes(data.tobytes())
        try:
            outcomes.add(bool(list(score_file(EAGER, tmp_path / "damaged"))))
        except EmberwatchError:
            outcomes.add(None)
    assert outcomes == {True, None}
