"""Timed runs and untimed inputs, kept in the work folder so that neither is made twice."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.processes import OverCapError, cold_cache, run_logged
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.files import atomic_file

CHECKOUT = Path(__file__).parents[2]
COST_HEADINGS = ("wall (s)", "CPU (s)", "peak MB")


class NotGivenError(Exception):
    """A run needs the option or program that is named."""


@dataclass(frozen=True)
class Result:
    seconds: float = 0
    peak_bytes: int = 0
    cpu_seconds: float = 0
    wer: float | None = None
    over: bool = False  # stopped at the cap, so `seconds` is a lower bound
    absent: str = ""  # why there are no figures

    @property
    def whole(self) -> bool:
        return not (self.over or self.absent)

    def then(self, other: "Result") -> "Result":
        if not (self.whole and other.whole):
            return other if self.whole else self
        peak = max(self.peak_bytes, other.peak_bytes)
        return Result(self.seconds + other.seconds, peak, self.cpu_seconds + other.cpu_seconds, other.wer)

    def cells(self) -> list[str]:
        if not self.whole:
            return [self.absent or f"over {self.seconds:.0f} s", "", ""]
        return [f"{self.seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{self.peak_bytes / 1e6:.0f}"]

    def wer_cell(self) -> str:
        return "" if self.wer is None else f"{self.wer:.1f}"

    def times(self, other: "Result", cpu: bool = False) -> str:
        """This run's time over the other's."""
        if self.absent or not other.whole or (self.over and cpu):
            return ""
        ratio = self.cpu_seconds / other.cpu_seconds if cpu else self.seconds / other.seconds
        return f"{'over ' * self.over}{ratio:.2f}"


@dataclass(frozen=True)
class Bench:
    """The fields are the command's options."""

    corpora: Path
    work: Path
    target: str
    split: str
    part: str
    speech: str
    minutes: float
    sizes: Sequence[str]
    cap: float
    script_cap: float
    again: str | None
    peers: bool
    peer: Path | None
    kaldi: Path | None
    mfa: Path | None
    mfa_work: Path | None
    failures: list[str] = field(default_factory=list)
    _results: dict[Path, Result] = field(default_factory=dict)

    def given(self, option: str) -> Path:
        if (path := getattr(self, option)) is None:
            raise NotGivenError(f"--{option.replace('_', '-')}")
        return path

    @property
    def kaldi_scripts(self) -> Path:
        if not (scripts := self.given("kaldi") / "egs/wsj/s5").joinpath("steps").is_dir():
            raise InputError(self.kaldi, "this has no egs/wsj/s5/steps", "Give the top folder of a Kaldi checkout")
        return scripts

    def folder(self, key: Sequence[object]) -> Path:
        return self.work.joinpath("runs", *(re.sub(r"[^\w.]+", "-", str(part)) for part in key))

    def measured(self, key: Sequence[object], measure: Callable[[Path], Result], peer: bool = False) -> Result:
        """The stored result, or else what `measure` finds in an empty folder. A failure stops no other run."""
        if (folder := self.folder(key)) not in self._results:
            self._results[folder] = self._stored(folder, peer) or self._fresh(folder, measure, peer)
        return self._results[folder]

    def _stored(self, folder: Path, peer: bool) -> Result | None:
        if self.again == "all" or (self.again == "ours" and not peer) or not (folder / "result.json").exists():
            return None
        return Result(**json.loads((folder / "result.json").read_text()))

    def _fresh(self, folder: Path, measure: Callable[[Path], Result], peer: bool) -> Result:
        if peer and not self.peers:
            return Result(absent="not run")
        try:
            result = measure(_emptied(folder))
        except OverCapError as stop:
            result = Result(stop.seconds, over=True)
        except NotGivenError as lack:
            return Result(absent=f"needs {lack}")
        except XlkaldiError as error:
            self.failures.append(str(error))
            return Result(absent="failed")
        with atomic_file(folder / "result.json") as partial:
            partial.write_text(json.dumps(asdict(result)))
        return result

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs. It is made in place, since Kaldi's lists hold whole paths."""
        folder = self.work / "inputs" / name
        if not (folder / ".made").exists():
            make(_emptied(folder))
            (folder / ".made").touch()
        return folder

    def run(self, command: Sequence[object], folder: Path, cap: float = 0) -> Result:
        """In a process of its own, with no cached features. What it prints is left in `printed.txt`."""
        with cold_cache(folder) as cache:
            environment = {"XLKALDI_CACHE": str(cache), "MFA_ROOT_DIR": str(cache / "mfa")}
            if command[0] == sys.executable:
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(CHECKOUT), os.getenv("PYTHONPATH")]))
            else:
                programs = self.mfa.parent if self.mfa and str(command[0]) == str(self.mfa) else programs_folder()
                environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
            if command[0] == "bash":
                environment |= {"LC_ALL": "C", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            return Result(*run_logged(command, folder / "printed.txt", environment, cap))


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
