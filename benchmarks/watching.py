"""Times `--help`, `score` and `watch` on generated files, on Linux. Prints a Markdown table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import wave
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

ONE_CORE = {min(os.sched_getaffinity(0))}


def write_wav(path: Path, minutes: int) -> None:
    from emberwatch.demo.scene import sound

    minute = sound("quiet", 30).tobytes() + sound("rain", 30).tobytes()
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        for _ in range(minutes):
            file.writeframesraw(minute)


def write_video(path: Path, seconds: int) -> None:
    """720p at 30 frames a second, with a key frame every 2.5 s; one group, repeated."""
    import av

    from emberwatch.demo.scene import picture

    with av.open(path, "w") as container:
        track = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
        frames = (av.VideoFrame.from_ndarray(picture("rain", n), "gray") for n in range(75))
        group = [packet for frame in (*frames, None) for packet in track.encode(frame)]
        for start in range(0, 30 * seconds, 75):
            for packet in group:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = track, packet.time_base
                copy.pts, copy.dts = packet.pts + start, packet.dts + start
                copy.is_keyframe = packet.is_keyframe
                container.mux(copy)


def video_seconds(path: Path, name: str) -> tuple[float, float]:
    """Processor time of `watch`, and of plain PyAV seeking to and decoding the same frames."""
    import av

    from emberwatch import Bundle, Looked, watch

    os.sched_setaffinity(0, ONE_CORE)
    bundle, start = Bundle.load(name), time.process_time()
    looks = [event.time_s for event in watch(bundle, path) if isinstance(event, Looked)]
    middle = time.process_time()
    with av.open(path) as container:
        for now in looks:
            container.seek(now * av.time_base)
            next((frame for frame in container.decode(video=0) if frame.time >= now), None)
    return middle - start, time.process_time() - middle


def row(title: str, *arguments: object, cores: set[int] = ONE_CORE, plays_s: int = 0) -> None:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "emberwatch", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{title} failed")
    wall_s, busy_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    speed = f"{plays_s / busy_s:,.0f}× real time" if plays_s else ""
    print(f"| {title} | {wall_s:.2f} | {busy_s:.2f} | {usage.ru_maxrss // 1024} | {speed} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", default="default")
    parser.add_argument("--minutes", type=int, default=600, help="of the longest sound file")
    given = parser.parse_args()
    bundle, every_core = ("--bundle", given.bundle), os.sched_getaffinity(0)
    # Heavy work goes to another process, since a child's peak memory starts at its parent's.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as other,
    ):
        wav = {n: Path(folder, f"{n}.wav") for n in (1, given.minutes // 10, given.minutes)}
        list(other.map(write_wav, wav.values(), wav))
        print(
            "| Job | Wall, s | Processor, s | Peak MB | By processor time |\n" + "| --- " * 5 + "|"
        )
        row("`--help`", "--help")
        row("`demo`", "demo", *bundle)
        row("`score`, 1 min of WAV", "score", *bundle, wav[1])
        for minutes, path in list(wav.items())[1:]:
            row(f"`watch`, {minutes} min of WAV", "watch", *bundle, path, plays_s=60 * minutes)
        for cores in (ONE_CORE, every_core):
            title = f"`score`, 40 files, cores: {len(cores)}"
            row(title, "score", *bundle, *[wav[1]] * 40, cores=cores)
        for seconds in (30, 300):
            video = Path(folder, f"{seconds}.mp4")
            other.submit(write_video, video, seconds).result()
            ours, plain = other.submit(video_seconds, video, given.bundle).result()
            ratio = f"{ours / plain:.2f}× decoding the frames that it looks at"
            print(f"| `watch()`, {seconds} s of silent 720p | | {ours:.2f} | | {ratio} |")


if __name__ == "__main__":
    main()
