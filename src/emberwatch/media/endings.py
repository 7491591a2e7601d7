"""Tells from a file's own framing whether its end is missing. FFmpeg stops there in silence."""

import os
from pathlib import Path
from typing import BinaryIO, Literal

SLACK = 64  # Bytes. Writers disagree on whether a length counts the header and the padding.
LONGEST_OGG_PAGE = 65_307
MOST_BOXES = 1_000_000


def is_cut_short(path: str | Path) -> bool:
    with Path(path).open("rb") as file:
        size, head = os.fstat(file.fileno()).st_size, file.read(128)
        match head[:4]:
            case b"RIFF":  # WAV, AVI and WebP
                return _chunk_length(head, "little") > size + SLACK
            case b"FORM":  # AIFF
                return _chunk_length(head, "big") > size + SLACK
            case b"RF64":
                return size + SLACK < int.from_bytes(head[20:28], "little") < 2**62
            case b"OggS":
                file.seek(max(size - 2 * LONGEST_OGG_PAGE, 0))
                return not _ends_ogg_stream(file.read())
            case b"\x1aE\xdf\xa3":  # Matroska and WebM
                return _segment_end(head) > size
        return head[4:8] == b"ftyp" and _box_overruns(file, size)


def _chunk_length(head: bytes, order: Literal["little", "big"]) -> int:
    length = int.from_bytes(head[4:8], order)
    # A recorder that writes to a pipe cannot know the length, and puts about 2 or 4 GiB.
    return 0 if 0x7F00_0000 <= length <= 0x8000_1000 or length >= 0xFFFF_0000 else length


def _ends_ogg_stream(tail: bytes) -> bool:
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    end_of_stream, segments = page[5] & 4, page[26]
    return bool(end_of_stream) and len(page) >= 27 + segments + sum(page[27 : 27 + segments])


def _segment_end(head: bytes) -> int:
    at = head.find(b"\x18\x53\x80\x67") + 4
    if not 4 <= at < len(head):
        return 0
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[at : at + width]) & unknown
    return 0 if length == unknown else at + width + length


def _box_overruns(file: BinaryIO, size: int) -> bool:
    """Walks an MP4 file's boxes. Phones append trailers, so only the media's own boxes count."""
    at = 0
    for _ in range(MOST_BOXES):
        file.seek(at)
        header = file.read(16)
        length = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
        at += length
        if length < 8 or at >= size:
            break
    return at > size and header[4:8] in (b"mdat", b"moov", b"moof")
