"""Opening a recording, from a file or a command, and remembering what is costly to learn about it."""

import hashlib
import io
import os
import re
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xlkaldi.corpus.ffmpeg import NEED_FFMPEG, open_decoded
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import checksum

if TYPE_CHECKING:
    import soundfile

_CONVERT = "Convert it to WAV or FLAC, for example with ffmpeg"
# What libsndfile reports for a stream whose end it cannot find.
_UNKNOWN_LENGTH = 2**62
# Recording apps often count a last buffer that they never write.
_LOST_BUFFER_SECONDS = 0.15
# Programs that write WAV to a pipe declare a size near 2 or 4 GB.
_STREAMED_SIZE = 0x7F000000
_SECOND_NS = 10**9
_CLOCK_TICK_NS = _SECOND_NS // 50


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

    @contextmanager
    def open(self) -> Iterator["soundfile.SoundFile"]:
        import soundfile

        # Bytes let through file names that are not UTF-8; Windows needs the text.
        name = str(self.path) if os.name == "nt" else os.fsencode(self.path)
        try:
            with ExitStack() as opened:
                source: object = io.BytesIO(_output(self)) if self.command else name
                if not self.command and self.path.suffix.lower() in NEED_FFMPEG:
                    source = opened.enter_context(open_decoded(self.path, self.stamps))
                yield opened.enter_context(soundfile.SoundFile(source))
        except soundfile.LibsndfileError as error:
            reason = error.error_string.rstrip(".")
            raise InputError(self, f"cannot be read as audio ({reason})", _CONVERT) from None
        except TypeError:  # how soundfile refuses a .raw file
            raise InputError(self, "has no header to give its sample rate", _CONVERT) from None


@lru_cache(maxsize=65536)
def header(recording: Recording) -> AudioHeader:
    with recording.open() as sound:
        if sound.frames >= _UNKNOWN_LENGTH or (
            not recording.command and _is_cut_short(sound.extra_info, sound.frames / sound.samplerate)
        ):
            raise InputError(recording, "the file is cut short", "Copy it again, or export what is left as a new file")
        return AudioHeader(sound.samplerate, sound.frames, sound.channels)


def _is_cut_short(parse_log: str, seconds: float) -> bool:
    """Whether a WAV, AIFF or Ogg file stops before its end. libsndfile tells this only to its log."""
    if "lacks an end-of-stream bit" in parse_log and "Junk after the last page" in parse_log:
        return True
    sizes = re.search(r"(?:data|SSND) : ([0-9]+) \(should be ([0-9]+)\)", parse_log)
    if sizes is None:
        return False
    promised, present = map(int, sizes.groups())
    slack = max(0.01, _LOST_BUFFER_SECONDS / max(seconds, _LOST_BUFFER_SECONDS))
    return (1 + slack) * present < promised < _STREAMED_SIZE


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
