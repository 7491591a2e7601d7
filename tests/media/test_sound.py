import os
import socket
import tracemalloc
import wave

import av
import numpy as np
import pytest

from emberwatch import Bundle, EmberwatchError, read_sound, score_sound
from emberwatch.demo.scene import sound
from emberwatch.media.mono import Mono
from emberwatch.media.sound import stream_sound
from tests.media.files import (
    RATE,
    add_sound,
    cut,
    noise,
    sound_packets,
    tenths,
    write_sound,
    write_video,
)

FIRE = sound("fire", 8)
LOSSY = [
    ("mp3", "libmp3lame", 48_000),
    ("m4a", "aac", 44_100),
    ("ogg", "vorbis", 44_100),
    ("opus", "libopus", 48_000),
    ("webm", "libopus", 48_000),
]


def scores(samples):
    return [heard.score for heard in score_sound(Bundle.load(), [samples])]


def rms(samples):
    return np.sqrt(np.mean(np.square(samples, dtype=float)))


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *(("wav", f"pcm_{depth}le") for depth in ("s16", "s24", "s32", "f32", "f64")),
        ("aiff", "pcm_s16be"),
        ("aiff", "pcm_s24be"),
        ("flac", "flac"),
        ("m4a", "alac"),
    ],
)
def test_lossless_formats_give_the_very_samples(tmp_path, suffix, codec):
    assert np.array_equal(read_sound(write_sound(tmp_path / f"a.{suffix}", FIRE, codec)), FIRE)


def test_eight_bits_are_centred_and_scaled(tmp_path):
    found = read_sound(write_sound(tmp_path / "a.wav", FIRE, "pcm_u8"))
    assert np.abs(found - FIRE.astype(int)).max() <= 256


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 96_000])
def test_other_rates_in_stereo_give_the_same_scores(tmp_path, rate):
    found = read_sound(write_sound(tmp_path / "a.wav", FIRE, rate=rate, gains=(1, 1)))
    assert len(found) == len(FIRE)
    assert rms(found - FIRE) < 0.05 * rms(FIRE)
    assert scores(found) == pytest.approx(scores(FIRE), abs=0.05)


@pytest.mark.parametrize(
    "gains",
    [(1, 1), (1, 0), (0, 1), (1, -1), (0.5, 1.5), (0, 0, 1, 0, 0, 0), (1,) * 6, (1,) * 11],
    ids=str,
)
def test_any_channels_keep_the_level(tmp_path, gains):
    found = read_sound(write_sound(tmp_path / "a.wav", noise(2), gains=gains))
    assert np.abs(found - noise(2)).max() <= 1


@pytest.mark.parametrize(("suffix", "codec", "rate"), LOSSY)
def test_four_seconds_of_a_lossy_format_yield_a_score(tmp_path, suffix, codec, rate):
    four = FIRE[: 4 * RATE]
    found = read_sound(write_sound(tmp_path / f"a.{suffix}", four, codec, rate, (1, 1)))
    assert len(four) <= len(found) < 4.1 * RATE
    assert rms(found) == pytest.approx(rms(four), rel=0.1)


def test_the_rate_may_change_where_files_were_joined(tmp_path):
    parts = [
        write_sound(tmp_path / f"{rate}.aac", noise(2), "aac", rate, gains).read_bytes()
        for rate, gains in ((44_100, (1,)), (32_000, (1, 1)))
    ]
    (tmp_path / "both.aac").write_bytes(b"".join(parts))
    assert len(read_sound(tmp_path / "both.aac")) / RATE == pytest.approx(4, abs=0.25)


def test_of_two_tracks_the_default_one_is_heard(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        tracks = [add_sound(container, "pcm_s16le", RATE) for _ in range(2)]
        tracks[1].disposition = av.stream.Disposition.default
        for seed, track in enumerate(tracks):
            container.mux(sound_packets(track, noise(1, seed) / 32768))
    assert np.array_equal(read_sound(tmp_path / "a.mkv"), noise(1, seed=1))


def test_floats_that_are_no_numbers_spoil_only_themselves():
    wild, mono = np.zeros((1, 48_000), np.float32), Mono()
    wild[0, 100:103] = np.nan, np.inf, -1e30
    frame = av.AudioFrame.from_ndarray(wild, "flt", "mono")
    frame.sample_rate = 48_000
    found = np.concatenate([*mono.take(frame), *mono.flush()])
    assert found[:100].any()
    assert not found[100:].any()


@pytest.mark.parametrize("rate", [4000, 16_000, 44_100])
def test_a_live_second_does_not_wait_for_the_next(rate):
    mono, given = Mono(), []
    for _ in range(25):  # Tenths of a second.
        frame = av.AudioFrame.from_ndarray(np.ones((1, rate // 5), np.int16), "s16", "stereo")
        frame.sample_rate = rate
        given.append(sum(map(len, mono.take(frame))))
    assert (given[10], given[20], sum(given)) == (RATE, RATE, 2 * RATE)


def test_a_late_start_and_a_gap_keep_time_with_the_video(tmp_path):
    sounds = [(2, noise(1)), (5, noise(1, seed=1))]
    path = write_video(tmp_path / "a.mkv", tenths(6), sounds=sounds, start_s=100)
    silence = np.zeros(2 * RATE, np.int16)
    expected = np.concatenate([silence, noise(1), silence, noise(1, seed=1)])
    assert np.array_equal(read_sound(path), expected)


@pytest.mark.parametrize(
    ("suffix", "codec", "rate"),
    [("wav", "pcm_s16le", RATE), ("aiff", "pcm_s16be", RATE), ("flac", "flac", RATE), *LOSSY],
)
@pytest.mark.parametrize("share", [0.0002, 0.6, 0.95])
def test_a_file_cut_short_is_named(tmp_path, suffix, codec, rate, share):
    path = cut(write_sound(tmp_path / f"a.{suffix}", FIRE, codec, rate, (1, 1)), share)
    with pytest.raises(EmberwatchError, match=rf"a\.{suffix}: .*cut short"):
        read_sound(path)


def test_what_a_cut_file_holds_comes_before_the_error(tmp_path):
    blocks = stream_sound(cut(write_sound(tmp_path / "a.wav", FIRE)))
    assert np.array_equal(np.concatenate([next(blocks) for _ in range(4)]), FIRE[: 4 * RATE])


@pytest.mark.parametrize("length", [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF])
def test_a_wav_of_unknown_length_is_whole(tmp_path, length):
    path = write_sound(tmp_path / "a.wav", FIRE)
    data = bytearray(path.read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = length.to_bytes(4, "little")
    path.write_bytes(data)
    assert np.array_equal(read_sound(path), FIRE)


@pytest.mark.parametrize(
    "name", ["12:30:00.wav", "pipe:0", "a%03d.wav", "grün [1].WAV", "wrong.mp3", "\udcff.wav"]
)
def test_any_name_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "a.wav", FIRE).rename(name)
    assert np.array_equal(read_sound(name), FIRE)


def test_tags_in_an_old_encoding_do_no_harm(tmp_path):
    path = write_sound(tmp_path / "a.wav", FIRE)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Gr\xfcn"))
    assert np.array_equal(read_sound(path), FIRE)


def test_a_playlist_opens_neither_another_file_nor_the_network(tmp_path):
    write_sound(tmp_path / "other.wav", FIRE)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlists = {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{url}\n#EXT-X-ENDLIST\n",
            "a.wav": "ffconcat version 1.0\nfile other.wav\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(EmberwatchError, match="not sound"):
                read_sound(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(EmberwatchError, match="a pipe"):
        read_sound(tmp_path / "a.wav")


def test_a_rate_that_would_swell_to_days_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "w") as file:
        file.setparams((1, 2, 1, 0, "NONE", ""))
        file.writeframes(FIRE.tobytes())
    with pytest.raises(EmberwatchError, match="sampled at 1 Hz"):
        read_sound(tmp_path / "a.wav")


def test_streaming_holds_little_of_a_long_file(tmp_path):
    path = write_sound(tmp_path / "a.wav", noise(200))
    tracemalloc.start()
    try:
        assert sum(map(len, stream_sound(path))) == 200 * RATE
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()
