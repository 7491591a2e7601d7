"""Opens sound and video files with FFmpeg, and turns its troubles into one-line errors."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from emberwatch.errors import EmberwatchError
from emberwatch.media.endings import is_cut_short

# Formats that hold their own media. Playlists and the like would open other files, or the network.
FORMATS = (
    "wav,w64,aiff,caf,au,flac,mp3,aac,ac3,eac3,ogg,amr,wv,ape,tta,nistsphere,"
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,nut,dv,dhav,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe,mpjpeg,gif,apng,webp_anim"
)
VIDEO_LIMITS = {"max_pixels": str(8192 * 8192)}
LONGEST_GAP_S = 3600  # Time stamps that jump further mean that the recorder's clock was set.
FORGIVEN_PACKETS = 4  # Tags and joins leave a few that do not decode in many good files.

_NOT_A_CAMERA = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


def check_file(path: str | Path) -> None:
    """Refuses what cannot be media, before anything waits on it."""
    try:
        status = Path(path).stat()
    except OSError as error:
        raise EmberwatchError(f"{path}: {error.strerror}") from error
    if stat.S_ISDIR(status.st_mode):
        raise EmberwatchError(f"{path}: a folder, where a file is needed")
    if not stat.S_ISREG(status.st_mode):
        raise EmberwatchError(f"{path}: a pipe or a device, where a file is needed")
    if not status.st_size:
        raise EmberwatchError(f"{path}: the file is empty")


def unreadable(path: str | Path, otherwise: str) -> EmberwatchError:
    return EmberwatchError(f"{path}: {'cut short' if is_cut_short(path) else otherwise}")


def check_whole(path: str | Path, bad_packets: int) -> None:
    """For the end of a file: what it held has been judged, but that may not be all there was."""
    if bad_packets > FORGIVEN_PACKETS or is_cut_short(path):
        raise unreadable(path, f"damaged: {bad_packets} packets do not decode")


@contextmanager
def open_container(path: str | Path) -> Iterator[InputContainer]:
    check_file(path)
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
    try:
        with Path(path).open("rb") as file:
            # For speed: large packets, and no long search for other codecs hidden in them.
            if file.read(12)[8:] == b"WAVE":
                options |= {"max_size": "65536", "max_probe_packets": "1"}
        container = av.open(Path(path), "r", options=VIDEO_LIMITS, container_options=options)
    except PermissionError as error:
        raise EmberwatchError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise unreadable(path, "not sound, a picture or a video, or else cut short") from error
    with container:
        if container.metadata.get("major_brand") in ("heic", "heix", "mif1"):
            raise EmberwatchError(f"{path}: HEIC pictures cannot be read; save it as JPEG")
        try:
            yield container
        except av.FFmpegError as error:
            raise unreadable(path, f"damaged: {error.strerror}") from error


def sound_track(container: InputContainer) -> av.AudioStream | None:
    """The one that a player would play."""
    tracks = (track for track in container.streams.audio if track.codec_context)
    return max(tracks, key=lambda track: Disposition.default in track.disposition, default=None)


def video_track(container: InputContainer) -> av.VideoStream | None:
    """The first moving picture. Cover art is no camera."""
    for track in container.streams.video:
        if track.codec_context and not track.disposition & _NOT_A_CAMERA:
            track.codec_context.options = dict(VIDEO_LIMITS)
            return track
    return None


def read_only(container: InputContainer, track: av.AudioStream | av.VideoStream) -> None:
    """Lets FFmpeg pass over the other tracks' bytes."""
    for other in container.streams:
        if other is not track:
            other.discard = Discard.all


def is_last(packet: "av.Packet[Any]") -> bool:
    """PyAV ends a track with an empty packet. Any empty one makes a decoder finish, for good."""
    return not packet.size and packet.pts is None and packet.dts is None


def origin_s(container: InputContainer) -> float:
    """The time stamp at which the earliest track starts, which we call 0."""
    return (container.start_time or 0) / av.time_base
