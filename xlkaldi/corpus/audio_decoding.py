"""Decoding with FFmpeg's libraries, through PyAV: MP3, M4A, video, and files whose header doesn't give their length.

Among those are files that were joined end to end, and WAV files that their recorder never closed. Only decoding tells
how long they are. After that, an MP3 with frames of one size is read in place, and the rest from a decoded copy.
"""

import io
import os
import re
import struct
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from xlkaldi.runtime.cache import scratch_root

_SUFFIXES = ".m4a .aac .wma .amr .3gp .webm .mp4 .m4v .mov .mkv .avi .wmv .mpg .mpeg .mts"
NEED_FFMPEG = frozenset(_SUFFIXES.split())
# Playlists are not among these, since one could lead FFmpeg to other files or to the network.
_CONTAINERS = "mov,matroska,avi,asf,aac,amr,mpeg,mpegts,mp3,wav,w64,aiff,au,caf,ogg,flac,nistsphere"
# In these the sound has time stamps, by which it keeps in step with a picture. A longer gap is a clock that was reset.
_LONGEST_GAP_SECONDS = {"mov": 3600, "matroska": 3600, "avi": 3600, "asf": 3600, "mpeg": 10, "mpegts": 10}
_JITTER_SECONDS = 0.1
_LONGEST_MP3_FRAME_BYTES = 2881
# An MP3 frame borrows bits from earlier ones, so decoding starts this many frames early.
_RUN_UP_FRAMES = 128
_DAMAGED_SHARE, _DAMAGED_BYTES = 0.01, 8192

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


class UndecodableError(Exception):
    """FFmpeg cannot decode a recording. The message says why."""


@dataclass(frozen=True)
class Stream:
    """Bytes that decode as one file."""

    open_file: Callable[[], BinaryIO]
    span: range
    unclosed: bool = False  # a WAV whose samples run on past their stated size
    short: bool = False  # an MP3 with fewer bytes than its Xing header states

    @contextmanager
    def container(self, kind: str | None = None) -> Iterator[Any]:
        import av

        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
        options |= {"ignore_length": "1"} if self.unclosed else {}
        # Before its version 19, PyAV refuses a file whose title is not UTF-8.
        lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
        with self.open_file() as file:
            window: Any = _Window(file, self.span)
            try:
                with av.open(window, "r", kind, container_options=options, **lenient) as container:
                    if not container.streams.audio:
                        raise UndecodableError("it has no sound")
                    if container.streams.audio[0].codec_context is None:
                        raise UndecodableError("its codec is unknown")
                    yield container
            except av.FFmpegError as error:
                raise UndecodableError(error.strerror) from None


class _Window:
    """Part of a file, as if it were the whole."""

    def __init__(self, file: BinaryIO, span: range) -> None:
        self._file, self._span, self._position = file, span, 0

    def read(self, size: int) -> bytes:
        if (size := min(size, len(self._span) - self._position)) <= 0:
            return b""
        self._file.seek(self._span.start + self._position)
        self._position += len(content := self._file.read(size))
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, len(self._span))[whence], 0)
        return self._position

    def tell(self) -> int:
        return self._position


@dataclass(frozen=True)
class SeekableMp3:
    """An MP3 whose frames all decode to one size, so that the place of each sample follows from its number."""

    stream: Stream
    sample_rate: int
    frames: int
    channels: int
    size: int
    delay: int  # the encoder's, in samples that are left out at the start
    marks: Sequence[int]  # the byte at which each `_RUN_UP_FRAMES` frames begin
    promised_seconds: float

    @classmethod
    def index(cls, stream: Stream) -> "SeekableMp3 | None":
        """Index the frames of `stream`, or give None if it is not such an MP3."""
        with stream.container() as container:
            if container.format.name != "mp3":
                return None
            marks, shapes, decoded, count, last = array("q"), set(), 0, 0, -1
            sizes: list[tuple[int, int]] = []  # each change of size: the frame's number, and its samples
            for number, (packet, frames) in enumerate(_packets(container)):
                if number % _RUN_UP_FRAMES == 0:
                    marks.append(packet.pos)
                for frame in frames or ():
                    shapes.add((frame.sample_rate, frame.layout.nb_channels))
                    if not sizes or frame.samples != sizes[-1][1]:
                        sizes.append((number, frame.samples))
                    if len(sizes) > 3 or (count and number != last + 1) or packet.size > _LONGEST_MP3_FRAME_BYTES:
                        return None
                    decoded, count, last = decoded + frame.samples, count + 1, number
            size = max((samples for _, samples in sizes), default=0)
            # Only the first frame and the last may be trimmed.
            ends = {sizes[0][0], last} if sizes else set()
            if len(shapes) != 1 or count < 3 or any(samples != size and at not in ends for at, samples in sizes):
                return None
            (rate, channels), delay = shapes.pop(), (sizes[0][0] + 1) * size - sizes[0][1]
            if decoded + delay <= last * size:
                return None
            return cls(stream, rate, decoded, channels, size, delay, marks, _promised_seconds(stream, container))

    def read(self, frames: range) -> NDArray[np.float32]:
        mark = max((frames.start + self.delay) // self.size // _RUN_UP_FRAMES, 0)
        if mark < 2:
            stream, position, first_byte = self.stream, 0, 0
        else:
            start = self.marks[mark - 1]
            stream = Stream(self.stream.open_file, self.stream.span[start:])
            position, first_byte = mark * _RUN_UP_FRAMES * self.size - self.delay, self.marks[mark] - start
        samples = np.empty((len(frames), self.channels), np.float32)
        with stream.container("mp3") as container:
            for packet, decoded in _packets(container):
                for frame in (decoded or ()) if packet.pos >= first_byte else ():
                    if (at := position - frames.start) + frame.samples > 0:
                        block = frame.to_ndarray().T[max(-at, 0) : len(frames) - at]
                        samples[max(at, 0) : max(at, 0) + len(block)] = block
                    if (position := position + frame.samples) >= frames.stop:
                        return samples
        return samples[: max(position - frames.start, 0)]


class DecodedCopy:
    """The first sound track of each of `streams` in turn, at the rate and with the channels that it begins with.

    It is in a file with no name, so that no copy of a restricted recording outlives the process.
    """

    def __init__(self, streams: Sequence[Stream]) -> None:
        self._file = tempfile.TemporaryFile(dir=scratch_root())  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.sample_rate = self.channels = self.frames = self.tracks = 0
        self.promised_seconds = 0.0
        for stream in streams:
            with stream.container() as container:
                self.promised_seconds += _promised_seconds(stream, container)
                self.tracks = max(self.tracks, len(container.streams.audio))
                self._append(container)
        if not self.frames:
            raise UndecodableError("it holds no audio")
        self._file.flush()

    def read(self, frames: range) -> NDArray[np.float32]:
        stored = np.empty((len(frames), self.channels), self._type)
        space, offset = stored.data.cast("B"), frames.start * stored.strides[0]
        while space and (count := os.preadv(self._file.fileno(), [space], offset)):
            space, offset = space[count:], offset + count
        return stored.astype(np.float32, copy=False) / np.float32(32768 if self._type is np.int16 else 1)

    def _append(self, container: Any) -> None:
        from av import AudioResampler, time_base

        longest_gap = _LONGEST_GAP_SECONDS.get(container.format.name.split(",")[0], 0)
        origin = max(container.start_time or 0, 0) / time_base
        for _, run in groupby(_frames(container), lambda each: (each.sample_rate, each.layout.name, each.format.name)):
            first = next(run)
            if not self.sample_rate:
                self._begin(first, container.streams.audio[0].codec_context.codec)
            resampler = AudioResampler("s16" if self._type is np.int16 else "flt", self._layout, self.sample_rate)
            for frame in chain([first], run):
                if longest_gap and frame.time is not None:
                    # Sound that starts after the picture, or drops out, keeps the times that annotators saw.
                    gap = frame.time - origin - self.frames / self.sample_rate
                    if abs(gap) > longest_gap:
                        origin += gap
                    elif gap > (_JITTER_SECONDS if self.frames else 0):
                        self.frames += round(gap * self.sample_rate)
                        self._file.seek(self.frames * self.channels * self._type().itemsize)
                frame.pts = None
                self._write(resampler.resample(frame))
            self._write(resampler.resample(None))

    def _begin(self, frame: Any, codec: Any) -> None:
        self.sample_rate, self.channels, self._layout = frame.sample_rate, frame.layout.nb_channels, frame.layout
        self._type: Any = np.float32 if codec.lossless and frame.format.bytes > 2 else np.int16

    def _write(self, frames: Sequence[Any]) -> None:
        for frame in frames:
            self._file.write(memoryview(frame.planes[0])[: frame.samples * self.channels * frame.format.bytes])
            self.frames += frame.samples


def _packets(container: Any) -> Iterator[tuple[Any, list[Any] | None]]:
    """Each packet of the first sound track with its frames, or with None if it doesn't decode."""
    from av import FFmpegError

    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except FFmpegError:
            frames = None
        if packet.size or frames:
            yield packet, frames


def _frames(container: Any) -> Iterator[Any]:
    """What doesn't decode between the first frame and the last is damage. Outside them, it is a tag or a cut frame."""
    sound = damaged = pending = 0
    is_mp3 = container.format.name == "mp3"
    for packet, frames in _packets(container):
        if frames:
            damaged, sound, pending = damaged + (pending if sound else 0), sound + packet.size, 0
            yield from frames
        if frames is None or (is_mp3 and packet.size > _LONGEST_MP3_FRAME_BYTES):
            pending += packet.size
    if damaged > max(_DAMAGED_SHARE * sound, _DAMAGED_BYTES):
        raise UndecodableError("part of it is damaged")


def _promised_seconds(stream: Stream, container: Any) -> float:
    """The length that the file states, or 0 where FFmpeg would only guess it from the bit rate."""
    track, stated = container.streams.audio[0], stream.short or container.format.name.startswith("mov")
    return float(track.duration * track.time_base) if stated and track.duration else 0.0


def find_streams(open_file: Callable[[], BinaryIO]) -> list[Stream]:
    """The parts of a file that decode apart: one for an ordinary file, and more for files joined end to end."""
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
