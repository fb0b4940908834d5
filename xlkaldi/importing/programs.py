"""Running Kaldi's programs on input that may crash them."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import SetupError

MOST_SECONDS = 300
MOST_MEMORY = 4 << 30  # a damaged size field can ask for any amount


def output_of(program: str, arguments: Sequence[str], content: bytes) -> str | None:
    """What `program` prints when it reads `content`, or None if it fails."""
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
    return None if process.returncode else output.decode(errors="replace")
