"""Running Kaldi's programs on input that may crash them."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xlkaldi.kaldi.graphs import read_fst
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import InputError, KaldiError, SetupError
from xlkaldi.text.files import ANY_TEXT

MOST_SECONDS = 300
MOST_MEMORY = 4 << 30  # a damaged size field can ask for any amount


def output_of(program: str, arguments: Sequence[str], content: bytes) -> str | None:
    """What `program` prints when it reads `content`, or None if it fails."""
    output = _run(program, arguments, content)
    return None if output is None else output.decode(errors="replace")


def rewritten(program: str, specifier: str, content: bytes) -> bytes:
    """`content` as a copying program writes it again, which is safe to read in this process."""
    if not (output := _run(program, [specifier, specifier], content)):
        raise KaldiError(f"{program} could not read it")
    return output


def read_foreign_fst(path: Path) -> bytes:
    """OpenFst aborts on a damaged size field, so one of its programs tries the file first."""
    ANY_TEXT.check_bytes(path.stat().st_size, path)
    if not _run("fstconvert", ["--fst_type=vector"], path.read_bytes()):
        raise InputError(path, "this is not a whole FST", "Make it again")
    return read_fst(path)


def _run(program: str, arguments: Sequence[str], content: bytes) -> bytes | None:
    path, pipe = programs_folder() / program, subprocess.PIPE
    if not path.is_file():
        raise SetupError(f"Kaldi's {program} is not in {path.parent}. Run `xlkaldi doctor`.")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen([path, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as process:
        if sys.platform == "linux":
            import resource

            with suppress(OSError, ValueError):
                resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(process.pid, resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        try:
            output, _ = process.communicate(content, MOST_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return None
    return None if process.returncode else output
