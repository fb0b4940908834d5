"""Decoding with FFmpeg's libraries, through PyAV: MP3, M4A, video, and files whose header doesn't give their length.

Only decoding tells how long these are. After that, an even MP3 is read in place, and the rest from a decoded copy.
"""

import io
import os
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby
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


class UndecodableError(Exception):
    """Its text says why."""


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
class EvenMp3:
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
    def index(cls, stream: Stream) -> "EvenMp3 | None":
        """None for any other stream."""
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
