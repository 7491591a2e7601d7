import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from emberwatch.demo.scene import picture
from emberwatch.media.decoding import LazyDecoder
from emberwatch.media.sound import read_sound
from emberwatch.media.video import LINGER_S, Video, open_video
from tests.media.files import noise, tenths, time_on, write_video


@pytest.fixture(scope="module", params=["mp4", "mkv", "ts"])
def clock(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / f"clock.{request.param}"
    return write_video(path, tenths(100), start_s=0 if request.param == "mp4" else 7)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 999), max_size=12).map(sorted))
def test_a_look_gets_the_frame_of_its_time(clock, times):
    with open_video(clock) as video:
        assert [time_on(video(time / 10)) for time in times] == [time / 10 for time in times]
        assert video.reach(500) == pytest.approx(100, abs=0.1)
        video.check_whole()


def test_the_last_frame_lingers_and_then_there_is_none(clock):
    with open_video(clock) as video:
        assert time_on(video(101)) == 99.9
        assert video(101 + LINGER_S) is None


def test_a_far_look_decodes_one_group_and_reads_little(tmp_path, monkeypatch):
    calls = []
    for owner, name in ((LazyDecoder, "decode_one"), (Video, "_restamp")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real, n=name: calls.append(n) or f(*a))
    with open_video(write_video(tmp_path / "a.mp4", tenths(100))) as video:
        assert [time_on(video(time)) for time in (0, 95)] == [0, 95]
    assert calls.count("decode_one") < 45
    assert calls.count("_restamp") < 80


def test_a_variable_frame_rate_follows_the_time_stamps(tmp_path):
    path = write_video(tmp_path / "a.mp4", [0, 0.1, 0.2, 3, 3.1, 3.9, 20, 20.1, 20.2])
    with open_video(path) as video:
        assert [time_on(video(time)) for time in (0, 2, 3, 4, 19, 20)] == [0, 0.2, 3, 3.9, 3.9, 20]


def test_an_empty_packet_repeats_a_frame_and_ends_nothing(tmp_path):
    whole = write_video(tmp_path / "a.nut", tenths(10), sounds=[(0, noise(10))])
    with av.open(whole) as source, av.open(tmp_path / "b.nut", "w") as copy:
        tracks = [copy.add_stream_from_template(track) for track in source.streams]
        for number, packet in enumerate(p for p in source.demux() if p.size):
            packet.stream = tracks[packet.stream.index]
            packets = [packet]
            if number % 7 == 6:
                packets.append(empty := av.Packet(b""))
                empty.stream, empty.time_base = packet.stream, packet.time_base
                empty.dts, empty.pts = packet.dts + 1, packet.pts + 1
            copy.mux(packets)
    with open_video(tmp_path / "b.nut") as video:
        assert [time_on(video(time)) for time in (2, 5, 8)] == pytest.approx([2, 5, 8], abs=0.3)
        video.check_whole()
    assert np.array_equal(read_sound(tmp_path / "b.nut"), read_sound(whole))


def test_joined_recordings_run_on(tmp_path):
    (tmp_path / "both.ts").write_bytes(write_video(tmp_path / "a.ts", tenths(10)).read_bytes() * 2)
    with open_video(tmp_path / "both.ts") as video:
        assert [time_on(video(time)) for time in (5, 15)] == pytest.approx([5, 5], abs=0.2)
        assert video.reach(99) == pytest.approx(20, abs=0.3)


def test_a_raw_stream_without_time_stamps_is_read(tmp_path):
    with open_video(write_video(tmp_path / "a.h264", tenths(10))) as video:
        assert time_on(video(2)) == pytest.approx(5, abs=0.5)  # At 25 frames a second.


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (-90, False), (0, True)]
)
def test_a_phone_video_is_turned_upright(tmp_path, degrees, mirrored):
    upright = picture("fire")
    stored = np.rot90(np.fliplr(upright) if mirrored else upright, -degrees // 90).copy()
    path = write_video(
        tmp_path / "a.mp4",
        [0, 0.1],
        lambda _: stored,
        prepare=lambda track: track.set_display_rotation(degrees, hflip=mirrored),
    )
    with open_video(path) as video:
        assert np.abs(video(0) - upright.astype(int)).mean() < 3


@pytest.mark.parametrize("colour_range", [1, 2], ids=["limited", "full"])
@pytest.mark.parametrize("colour_space", [1, 6], ids=["BT.709", "BT.601"])
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
def test_grey_levels_are_those_of_a_picture(tmp_path, colour_range, colour_space, pixels):
    colours = np.array([[(0, 0, 0), (255, 255, 255), (240, 40, 10), (30, 200, 30)]], np.uint8)
    bars = colours.repeat(32, 0).repeat(32, 1)

    def prepare(track):
        codec = track.codec_context
        codec.color_range, codec.colorspace, codec.pix_fmt = colour_range, colour_space, pixels

    with open_video(write_video(tmp_path / "a.mp4", [0], lambda _: bars, prepare=prepare)) as video:
        found = video(0)[16, 16::32].tolist()
    assert found == pytest.approx(np.asarray(Image.fromarray(colours).convert("L"))[0], abs=3)


def test_real_clips_give_the_frames_of_a_full_decode(shared):
    for path in sorted((shared / "corpus" / "clips").glob("c*.mp4")):
        with av.open(path) as container:
            frames = [(f.time, f.to_ndarray(format="gray")) for f in container.decode(video=0)]
        with open_video(path) as video:
            for now in range(0, 20, 4):
                expected = [frame for time, frame in frames if time <= now][-1]
                assert np.abs(video(now) - expected.astype(int)).mean() < 3, (path.name, now)
