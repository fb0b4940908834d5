"""A stretch of a recording and its samples, from a file or from a command's output."""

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

from xlkaldi.corpus.audio_decoding import DecodedCopy, SeekableMp3, Stream, UndecodableError, find_streams
from xlkaldi.runtime.errors import InputError, SetupError, parameter
from xlkaldi.runtime.folders import checksum
from xlkaldi.runtime.progress import log

if TYPE_CHECKING:
    import soundfile

# Annotations often end a little after their recording does.
_OVERSHOOT_SECONDS = 0.5
# Lossy codecs overshoot full scale a little; floats far beyond it were saved on another scale.
_HIGHEST_OVERSHOOT = 2.0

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
_Decoding = SeekableMp3 | tuple[Stream, ...] | None

_decoded_copy = lru_cache(maxsize=16)(DecodedCopy)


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


@dataclass(frozen=True)
class Audio:
    """Seconds `start` to `end` of a recording; an `end` of None is the recording's own.

    `channel` counts from 0. None mixes the channels, and a mono recording ignores it. With a `command`, the recording
    is that shell command's output and `path` is the wav.scp that lists it.
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    command: str | None = None

    @property
    def sample_rate(self) -> int:
        return header(self._recording()).sample_rate

    @property
    def seconds(self) -> float:
        """The length. Raises InputError if finding it shows that `read` would."""
        recording = self._recording()
        return len(self._frames(recording)) / header(recording).sample_rate

    def read(self, rate: int) -> NDArray[np.float32]:
        """Mono samples in [-1, 1] at `rate` Hz, of shape (samples,)."""
        import soxr

        recording = self._recording()
        frames = self._frames(recording)
        channels, native_rate = read_frames(recording, frames), header(recording).sample_rate
        if not len(channels) or len(frames) - len(channels) > _OVERSHOOT_SECONDS * native_rate:
            raise InputError(recording, "the audio is shorter than its header says", "Copy it again, or leave it out")
        if self.channel is not None and channels.shape[1] > 1:
            channels = channels[:, [self.channel]]
        peak = max(channels.max(), -channels.min())
        if not np.isfinite(peak):
            raise InputError(recording, "some samples are NaN or infinite", "Export the recording again")
        if peak > _HIGHEST_OVERSHOOT:
            channels /= peak
        samples = _mix(channels)
        if native_rate != rate:
            samples = soxr.resample(samples, native_rate, rate)
        if not len(samples):
            raise InputError(recording, f"the audio is shorter than one sample at {rate} Hz", "Leave it out")
        return np.clip(samples, -1.0, 1.0, out=samples)

    def fingerprint(self) -> str:
        """A hash of the recording's content, the segment and the channel. The file's name plays no part."""
        end = None if self.end is None else float(self.end)
        identity = f"{content_hash(self._recording())} {float(self.start)} {end} {self.channel}"
        return hashlib.sha256(identity.encode()).hexdigest()

    def _recording(self) -> Recording:
        return Recording.current(Path(self.path), self.command)

    def _frames(self, recording: Recording) -> range:
        rate, length, channels = header(recording)
        if self.channel is not None and channels > 1 and not 0 <= self.channel < channels:
            raise InputError(
                recording, f"has no channel {self.channel}", f"Give {parameter('channel')} from 0 to {channels - 1}"
            )
        if not length:
            raise InputError(recording, "holds no audio", "Copy it again, or leave it out")
        end = length / rate if self.end is None else self.end
        frames = range(round(self.start * rate), min(round(end * rate), length))
        if self.start < 0 or not frames or end > length / rate + _OVERSHOOT_SECONDS:
            raise InputError(
                recording,
                f"lasts {length / rate:.2f} s, so it has no segment from {self.start:g} to {end:g} s",
                "Give times in seconds, and check that the recording is whole",
            )
        return frames


def _mix(channels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of (frames, channels), after inverting each channel that would cancel the loudest."""
    if channels.shape[1] == 1:
        return np.ascontiguousarray(channels[:, 0])
    # An offset common to the channels would hide that the sound in them is opposed.
    centred = channels - channels.mean(axis=0, dtype=np.float64).astype(np.float32)
    covariance = centred.T @ centred
    signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1.0, 1.0)
    return channels @ (signs / len(signs)).astype(np.float32)


def header(recording: Recording) -> AudioHeader:
    return _probed(recording)[0]


def read_frames(recording: Recording, frames: range) -> NDArray[np.float32]:
    """(frames, channels), or fewer frames if the file ends early."""
    _, decoding = _probed(recording)
    with _reporting(recording):
        if isinstance(decoding, SeekableMp3):
            return decoding.read(frames)
        if decoding:
            with _lock(recording):
                decoded = _decoded_copy(decoding)
            return decoded.read(frames)
        with _sound_file(recording) as sound:
            if frames.start:
                sound.seek(frames.start)
            return sound.read(len(frames), dtype="float32", always_2d=True)


def _probed(recording: Recording) -> tuple[AudioHeader, _Decoding]:
    with _lock(recording):
        found = _probe(recording) if recording.command else _probe_once(recording)
    if isinstance(found, InputError):
        raise copy.copy(found)
    return found


def _lock(recording: Recording) -> threading.Lock:
    """Threads that want one recording wait for each other, so that it is decoded once."""
    return _LOCKS[hash(recording) % len(_LOCKS)]


@lru_cache(maxsize=65536)
def _probe_once(recording: Recording) -> tuple[AudioHeader, _Decoding] | InputError:
    """A fault is remembered too, or a long file would be decoded again for each of its segments."""
    try:
        return _probe(recording)
    except InputError as error:
        return copy.copy(error)  # which holds no traceback, and so no decoded copy


@lru_cache(maxsize=65536)
def _probe(recording: Recording) -> tuple[AudioHeader, _Decoding]:
    with _reporting(recording):
        streams = tuple(find_streams(recording.open))
        if len(streams) == 1 and not streams[0].unclosed and (stated := _stated_header(recording)):
            return stated, None
        mp3 = SeekableMp3.index(streams[0]) if len(streams) == 1 else None
        sound = mp3 or _decoded_copy(streams)
    _check_whole(recording, sound.frames / sound.sample_rate, sound.promised_seconds)
    if isinstance(sound, DecodedCopy) and sound.tracks > 1:
        log.warning("Only the first of the %d sound tracks of %s is read.", sound.tracks, recording)
    return AudioHeader(sound.sample_rate, sound.frames, sound.channels), mp3 or streams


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
