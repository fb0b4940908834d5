"""Running commands, with their time and memory."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.files import atomic_file

XLKALDI = (sys.executable, "-m", "xlkaldi")
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # of the largest single process


def run_logged(command: Sequence[object], output: Path, environment: Mapping[str, str] | None = None) -> Cost:
    """Standard output becomes `output` only on success. Standard error goes beside it, in a `.log` file."""
    words, log = list(map(str, command)), output.with_suffix(".log")
    print(shlex.join(words), file=sys.stderr)
    with atomic_file(output) as partial, partial.open("wb") as stdout, log.open("wb") as stderr:
        start = time.perf_counter()
        with subprocess.Popen(words, stdout=stdout, stderr=stderr, env={**os.environ, **(environment or {})}) as child:
            try:
                _, status, usage = os.wait4(child.pid, 0)
            except BaseException:
                child.terminate()
                raise
            child.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        if child.returncode:
            last = "".join(log.read_text("utf-8", "replace").strip().splitlines()[-1:])
            raise XlkaldiError(f"{log}: the command stopped with status {child.returncode}. {last}")
    return Cost(seconds, usage.ru_maxrss * _MAXRSS_BYTES)
