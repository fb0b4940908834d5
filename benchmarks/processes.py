"""Running commands, with their time and memory."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.files import atomic_file, cache_folder

XLKALDI = (sys.executable, "-m", "xlkaldi")
_METER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("meter.py")))


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # of the largest single process
    cpu_seconds: float


class OverCapError(XlkaldiError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The command took over {seconds:.0f} s.")
        self.seconds = seconds


def run_logged(
    command: Sequence[object], output: Path, environment: Mapping[str, str] | None = None, cap: float = 0
) -> Cost:
    """Standard output becomes `output` only on success. Standard error goes beside it, in a `.log` file.

    After `cap` seconds, if given, the command is killed with all that it started.
    """
    words, log = list(map(str, command)), output.with_suffix(".log")
    print(shlex.join(words), file=sys.stderr)
    with (
        atomic_file(output) as partial,
        partial.open("wb") as stdout,
        log.open("wb") as stderr,
        tempfile.NamedTemporaryFile("r") as report,
    ):
        metered, variables = [*_METER, report.name, str(cap), *words], {**os.environ, **(environment or {})}
        with subprocess.Popen(metered, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=variables) as meter:
            try:
                meter.wait()
            except BaseException:
                meter.terminate()
                raise
        seconds, peak, cpu = map(float, report.read().split() or ["0"] * 3)
        if meter.returncode and 0 < cap <= seconds:
            raise OverCapError(cap)
        if meter.returncode:
            last = "".join(log.read_text("utf-8", "replace").strip().splitlines()[-1:])
            raise XlkaldiError(f"{log}: the command stopped with status {meter.returncode}. {last}")
    return Cost(seconds, int(peak), cpu)


@contextmanager
def cold_cache(parent: Path) -> Iterator[Path]:
    """A cache with Kaldi and the encoders, but no features."""
    with tempfile.TemporaryDirectory(prefix="cache-", dir=parent) as folder:
        for name in ("kaldi", "pytorch", "encoders"):
            (cache_folder() / name).mkdir(parents=True, exist_ok=True)
            Path(folder, name).symlink_to(cache_folder() / name)
        yield Path(folder).absolute()
