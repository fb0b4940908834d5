"""Opening a recording, from a file or a command, and remembering what is costly to learn about it."""

import copy
import errno
import hashlib
import io
import os
import re
import stat
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlkaldi.corpus.ffmpeg import DecodedCopy, EvenMp3, Stream, UndecodableError
from xlkaldi.corpus.streams import find_streams
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.folders import checksum
from xlkaldi.runtime.progress import log

if TYPE_CHECKING:
    import soundfile

_CONVERT = "Convert it to WAV or FLAC in a program that plays it, or copy it again"
_CUT_SHORT = "the file is cut short", "Copy it again, or export what is left as a new file"
# What libsndfile reports for a stream whose end it cannot find.
_UNKNOWN_LENGTH = 2**62
# Recording apps often count a last buffer that they never write.
_LOST_BUFFER_SECONDS, _LOST_SHARE = 0.15, 0.01
# Programs that write WAV to a pipe declare a size near 2 or 4 GB.
_STREAMED_SIZE = 0x7F000000
_SECOND_NS = 10**9
_CLOCK_TICK_NS = _SECOND_NS // 50
_LOCKS = [threading.Lock() for _ in range(64)]
# How a recording is read: in place, from a decoded copy of its streams, or (None) by libsndfile.
_Way = EvenMp3 | tuple[Stream, ...] | None


class AudioHeader(NamedTuple):
    sample_rate: int
    frames: int
    channels: int


@dataclass(frozen=True)
class Recording:
    """One version of a file, or of a command's output. Versions differ in the `stamps` of their files."""

    path: Path
    command: str | None
    stamps: tuple[tuple[int, ...], ...]

    @classmethod
    def current(cls, path: Path, command: str | None) -> "Recording":
        if command is None:
            return cls(path, None, (_stamp(_audio_file_status(path)),))
        arguments = ["".join(groups) for groups in re.findall(r"""'([^']*)'|"([^"]*)"|([^\s|<>;]+)""", command)]
        files = [Path(argument) for argument in arguments if os.path.isfile(argument)]  # noqa: PTH113 (never raises)
        return cls(path, command, tuple(_stamp(file.stat()) for file in files))

    def __str__(self) -> str:
        return f"{self.path} ({self.command} |)" if self.command else str(self.path)

    def open(self) -> BinaryIO:
        return io.BytesIO(_output(self)) if self.command else self.path.open("rb")


def header(recording: Recording) -> AudioHeader:
    return _examined(recording)[0]


def read_frames(recording: Recording, frames: range) -> NDArray[np.float32]:
    """(frames, channels), or fewer frames if the file ends early."""
    _, way = _examined(recording)
    with _reporting(recording):
        if isinstance(way, EvenMp3):
            return way.read(frames)
        if way:
            with _lock(recording):
                decoded = _decoded_copy(way)
            return decoded.read(frames)
        with _sound_file(recording) as sound:
            if frames.start:
                sound.seek(frames.start)
            return sound.read(len(frames), dtype="float32", always_2d=True)


def _examined(recording: Recording) -> tuple[AudioHeader, _Way]:
    with _lock(recording):
        found = _examine(recording) if recording.command else _examine_once(recording)
    if isinstance(found, InputError):
        raise copy.copy(found)
    return found


def _lock(recording: Recording) -> threading.Lock:
    """Threads that want one recording wait for each other, so that it is decoded once."""
    return _LOCKS[hash(recording) % len(_LOCKS)]


@lru_cache(maxsize=65536)
def _examine_once(recording: Recording) -> tuple[AudioHeader, _Way] | InputError:
    """A fault is remembered too, or a long file would be decoded again for each of its segments."""
    try:
        return _examine(recording)
    except InputError as error:
        return copy.copy(error)  # which holds no traceback, and so no decoded copy


@lru_cache(maxsize=65536)
def _examine(recording: Recording) -> tuple[AudioHeader, _Way]:
    with _reporting(recording):
        streams = tuple(find_streams(recording.open))
        if len(streams) == 1 and not streams[0].unclosed and (stated := _stated_header(recording)):
            return stated, None
        mp3 = EvenMp3.index(streams[0]) if len(streams) == 1 else None
        sound = mp3 or _decoded_copy(streams)
    _check_whole(recording, sound.frames / sound.sample_rate, sound.promised_seconds)
    if isinstance(sound, DecodedCopy) and sound.tracks > 1:
        log.warning("Only the first of the %d sound tracks of %s is read.", sound.tracks, recording)
    return AudioHeader(sound.sample_rate, sound.frames, sound.channels), mp3 or streams


_decoded_copy = lru_cache(maxsize=16)(DecodedCopy)


def _stated_header(recording: Recording) -> AudioHeader | None:
    """None if libsndfile doesn't know the format, or can't tell the length."""
    import soundfile

    with recording.open() as file:
        # Its MP3 decoder would print complaints of its own.
        if file.read(3).startswith((b"ID3", b"\xff")) and recording.path.suffix.lower() == ".mp3":
            return None
    with suppress(soundfile.LibsndfileError), _sound_file(recording) as sound:
        notes, unknown = sound.extra_info, sound.frames >= _UNKNOWN_LENGTH
        # libsndfile tells only its log that a file stops before its end.
        broken_off = "lacks an end-of-stream bit" in notes and "Junk after the last page" in notes
        if (unknown and sound.format == "OGG") or (broken_off and not recording.command):
            raise InputError(recording, *_CUT_SHORT)
        if unknown or not (sound.frames or sound.format.startswith("WAV")) or sound.subtype.startswith("MPEG"):
            return None
        if not recording.command and (sizes := re.search(r"(?:data|SSND) : ([0-9]+) \(should be ([0-9]+)\)", notes)):
            (promised, present), seconds = map(int, sizes.groups()), sound.frames / sound.samplerate
            if promised < _STREAMED_SIZE:
                _check_whole(recording, seconds, seconds * promised / max(present, 1))
        return AudioHeader(sound.samplerate, sound.frames, sound.channels)
    return None


def _check_whole(recording: Recording, seconds: float, promised_seconds: float) -> None:
    if (lacking := promised_seconds - seconds) > _LOST_BUFFER_SECONDS:
        if lacking > _LOST_SHARE * seconds:
            raise InputError(recording, *_CUT_SHORT)
        log.warning("%s lacks its last %.1f s. Copy it again if there was speech in them.", recording, lacking)


def _sound_file(recording: Recording) -> "soundfile.SoundFile":
    import soundfile

    # Bytes let through file names that are not UTF-8; Windows needs the text.
    name = str(recording.path) if os.name == "nt" else os.fsencode(recording.path)
    try:
        return soundfile.SoundFile(recording.open() if recording.command else name)
    except TypeError:  # how soundfile refuses a .raw file
        raise InputError(recording, "has no header to give its sample rate", _CONVERT) from None


@contextmanager
def _reporting(recording: Recording) -> Iterator[None]:
    import soundfile

    try:
        yield
    except (soundfile.LibsndfileError, UndecodableError) as error:
        reason = getattr(error, "error_string", str(error)).rstrip(".")
        raise InputError(recording, f"cannot be read as audio ({reason})", _CONVERT) from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # no fault of the recording, which mustn't be left out for it
            raise SetupError(f"There is no room to decode {recording}. Make room, or set XLKALDI_CACHE.") from None
        raise InputError(recording, f"cannot be read ({error.strerror})", "Check its permissions") from None


@lru_cache(maxsize=65536)
def content_hash(recording: Recording) -> str:
    if recording.command:
        return hashlib.sha256(_output(recording)).hexdigest()
    try:
        return checksum(recording.path)
    except OSError as error:
        raise InputError(recording, f"cannot be read ({error.strerror})", "Check its permissions") from None


# The segments of a recording come together, so a short memory saves running its command for each.
@lru_cache(maxsize=4)
def _output(recording: Recording) -> bytes:
    assert recording.command
    result = subprocess.run(recording.command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        complaints = result.stderr.decode(errors="replace").strip().splitlines()
        reason = complaints[-1] if complaints else f"exit status {result.returncode}"
        raise InputError(recording, f"the command failed ({reason})", "Make it run from the current folder")
    return result.stdout


def _audio_file_status(path: Path) -> os.stat_result:
    try:
        status = path.stat()
    except (FileNotFoundError, ValueError):
        raise InputError(path, "there is no such audio file", "Check the path") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path and its permissions") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(path, "is not a file", "Give the path of an audio file")
    if not status.st_size:
        raise InputError(path, "the file is empty", "Copy it again, or leave it out")
    return status


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """Figures that change whenever a file does. Unlike the modification time, the change time cannot be set back."""
    # Two writes within one tick of the file system's clock get the same time, so wait for the tick to pass.
    tick = _CLOCK_TICK_NS if status.st_ctime_ns % _SECOND_NS else 2 * _SECOND_NS
    age = time.time_ns() - status.st_ctime_ns
    if 0 <= age < tick:
        time.sleep((tick - age) / _SECOND_NS)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
