"""Finding the sound that a file's first header doesn't tell of: files joined end to end, and unclosed WAV files."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import BinaryIO

from xlkaldi.corpus.ffmpeg import Stream

_BLOCK_BYTES, _OVERLAP_BYTES = 1 << 20, 64
_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00[\x00\x10\x20\x40\x80][\x00-\x7f]{4}(?:[A-Z][A-Z0-9]{2}|\x00{3})")
_XING_HEADER = re.compile(rb"\xff.{12,37}(?:Xing|Info)\0{3}[\x03\x07\x0b\x0f].{4}(?P<bytes>.{4})", re.DOTALL)
_FIRST_OGG_PAGE = re.compile(rb"OggS\x00\x02\x00{8}")
# An Ogg file's tracks each have a first page, and these small pages come together.
_OGG_OPENING_BYTES = 512
# How FLAC, AIFF, CAF, AU, Wave64, RF64, SPHERE, MP4 and Matroska files begin, at a length that sound won't match.
_FILE_OPENINGS = [
    re.compile(opening, re.DOTALL)
    for opening in (
        rb"fLaC[\x00\x80]\0\0\x22",
        rb"FORM.{4}AIF[FC]",
        rb"caff\0\x01\0\0desc",
        rb"\.snd\0\0.{6}\0\0\0[\x01-\x1b]\0",
        rb"riff\x2e\x91\xcf\x11\xa5\xd6",
        rb"RF64.{4}WAVEds64",
        rb"NIST_1A\n {3}",
        rb"\0\0\0.ftyp(?:M4A |mp4[12]|iso[m2-6]|3gp[4-6]|qt  )",
        rb"\x1a\x45\xdf\xa3.{1,40}\x42\x82.(?:webm|matroska)",
    )
]
_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
# Fewer bytes than this after a WAV's samples are padding.
_PADDING_BYTES = 4096


def find_streams(open_file: Callable[[], BinaryIO]) -> list[Stream]:
    """One for an ordinary file."""
    with open_file() as file:
        opening, size = file.read(12), file.seek(0, io.SEEK_END)
        if _is_wav(opening):
            return [Stream(open_file, span, unclosed) for span, unclosed in _wav_files(file, size)]
        starts = [0]
        first_bytes = _read(file, tag_end := _tag_end(file, 0), _OVERLAP_BYTES)
        if kind := next((each for each in _FILE_OPENINGS if each.match(first_bytes)), None):
            starts += [start for start in _matches(file, kind) if start > tag_end]
        elif opening.startswith(b"OggS"):
            found = pairwise([0, *_matches(file, _FIRST_OGG_PAGE)])
            starts += [start for before, start in found if start - before > _OGG_OPENING_BYTES]
        elif opening.startswith((b"ID3", b"\xff")):
            # A tag with no sound before or after it doesn't start another file.
            sound_start = _tag_end(file, 0)
            for start in _matches(file, _ID3_TAG):
                if start - sound_start > _OVERLAP_BYTES and size - _tag_end(file, start) > _PADDING_BYTES:
                    starts.append(start)
                sound_start = max(sound_start, _tag_end(file, start))
        if len(starts) == 1 and opening.startswith((b"RF64", b"BW64")):
            return [Stream(open_file, range(size), _read(file, 28, 8) == bytes(8))]
        spans = [range(*ends) for ends in pairwise([*starts, size])]
        return [Stream(open_file, span, short=_is_short_mp3(file, span)) for span in spans]


def _is_short_mp3(file: BinaryIO, span: range) -> bool:
    start = _tag_end(file, span.start)
    xing = _XING_HEADER.match(_read(file, start, _OVERLAP_BYTES))
    return xing is not None and int.from_bytes(xing["bytes"], "big") > span.stop - start


def _is_wav(opening: bytes) -> bool:
    return opening.startswith(b"RIFF") and opening[8:12] == b"WAVE"


def _wav_files(file: BinaryIO, size: int) -> Iterator[tuple[range, bool]]:
    """The bytes of each, and whether it is unclosed: a recorder that loses power leaves a size of 0, or an old one."""
    start, position, data_size, follows_data = 0, 12, None, False
    while position + 8 <= size:
        opening = _read(file, position, 12)
        name, length = struct.unpack_from("<4sI", opening)
        if data_size is not None and _is_wav(opening):
            yield range(start, position), False
            start, position, data_size, follows_data = position, position + 12, None, False
            continue
        stated_end = start + 8 + int.from_bytes(_read(file, start + 4, 4), "little")
        if not _CHUNK_NAME.fullmatch(name) or (follows_data and position + 8 + length > max(size, stated_end)):
            unclosed = follows_data and not opening.startswith(_TAGS)
            yield range(start, size), unclosed and (not data_size or _holds_sound(file, position, size))
            return
        if follows_data := name == b"data":
            data_size = length
        position += 8 + length
        if length % 2 and not _read(file, position, 1).isalpha():  # some programs leave out the byte of padding
            position += 1
    yield range(start, size), False


def _holds_sound(file: BinaryIO, start: int, size: int) -> bool:
    blocks = (_read(file, position, _BLOCK_BYTES) for position in range(start, size, _BLOCK_BYTES))
    return size - start > _PADDING_BYTES and any(block.strip(b"\0") for block in blocks)


def _tag_end(file: BinaryIO, start: int) -> int:
    """Where the ID3 tag at `start` ends, if there is one. Its size is written with seven bits to a byte."""
    if not (tag := _read(file, start, 10)).startswith(b"ID3"):
        return start
    return start + 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))


def _matches(file: BinaryIO, pattern: re.Pattern[bytes]) -> Iterator[int]:
    for start in range(0, file.seek(0, io.SEEK_END), _BLOCK_BYTES):
        found = pattern.finditer(_read(file, start, _BLOCK_BYTES + _OVERLAP_BYTES))
        yield from (start + match.start() for match in found if match.start() < _BLOCK_BYTES)


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)
