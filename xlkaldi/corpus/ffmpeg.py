"""The sound of videos, M4A and the other files that only ffmpeg decodes."""

import mmap
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import IO

from xlkaldi.runtime.cache import scratch_root
from xlkaldi.runtime.errors import InputError

_SUFFIXES = ".m4a .aac .wma .amr .3gp .webm .mp4 .m4v .mov .mkv .avi .wmv .mpg .mpeg .mts"
NEED_FFMPEG = frozenset(_SUFFIXES.split())
# Playlists are not among these, since one could lead ffmpeg to other files or to the network.
_CONTAINERS = "mov,matroska,avi,asf,aac,amr,mpeg,mpegts,mp3,wav,ogg"
_CONVERT = "Convert it to WAV or FLAC"
_one_at_a_time = threading.Lock()


class _Decoded:
    """A file with no name, so that no copy of a restricted recording outlives the process."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile(dir=scratch_root())  # noqa: SIM115
        weakref.finalize(self, self.file.close)


def open_decoded(path: Path, version: Hashable) -> mmap.mmap:
    """The first sound track as a Sun AU file, with a position of its own. It is decoded once for each `version`."""
    with _one_at_a_time:
        return mmap.mmap(_decode(path, version).file.fileno(), 0, access=mmap.ACCESS_READ)


@lru_cache(maxsize=16)
def _decode(path: Path, version: Hashable) -> _Decoded:
    if not (program := shutil.which("ffmpeg")):
        raise InputError(
            path, "only ffmpeg reads this format, and it is not installed", f"{_CONVERT}, or install ffmpeg"
        )
    source = ["-protocol_whitelist", "file", "-format_whitelist", _CONTAINERS, "-i", f"file:{path.absolute()}"]
    # A sound track that starts after the picture is padded, to keep the times that annotators saw.
    track = ["-map", "0:a:0", "-af", "aresample=async=1:first_pts=0", "-c:a", "pcm_s16be", "-f", "au", "-"]
    decoded = _Decoded()
    command = [program, "-nostdin", "-v", "error", *source, *track]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=decoded.file, stderr=subprocess.PIPE)
    if result.returncode:
        complaints = result.stderr.decode(errors="replace").strip().splitlines() or ["no reason given"]
        reason = "it has no sound" if "matches no streams" in "".join(complaints) else complaints[-1].rstrip(".")
        raise InputError(path, f"ffmpeg cannot read it ({reason})", f"{_CONVERT} in the program that made it")
    return decoded
