"""The baseline: a script that runs Kaldi's own stages, called as `SCRIPT WSJ_S5 CORPUS SPLIT WORK`.

It prints `TIME split stage wall=seconds cpu=user+system` for each stage and `WER split sat dev=... test=...`.
"""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.processes import run_logged
from benchmarks.speed.bench import Bench, Result
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import InputError

_DETOURS = ("graph-tri", "decode-tri-dev", "decode-tri-test")  # not on the way to the SAT system
_TEST_STAGES = ("mfcc-test", "decode-sat-test")
_ACOUSTIC_STAGES = ("mono", "ali-mono", "tri", "ali-tri", "lda", "ali-lda", "sat")
PARTS: dict[str, Callable[[str], bool]] = {
    "whole": lambda stage: stage not in _DETOURS,
    "training": lambda stage: stage not in _DETOURS + _TEST_STAGES,  # as `xlkaldi train`: with the graph and dev
    "models": lambda stage: stage in _ACOUSTIC_STAGES,  # as `steps_py/train.py`
}


def stage_seconds(printed: str) -> dict[str, tuple[float, float]]:
    """Wall and CPU time."""
    found = re.findall(r"^TIME \S+ (\S+) wall=([\d.]+) cpu=([\d.]+)\+([\d.]+)", printed, re.M)
    return {stage: (float(wall), float(user) + float(system)) for stage, wall, user, system in found}


def final_wer(printed: str, origin: Path) -> float:
    wer = re.search(r"^WER \S+ sat .*test=([\d.]+)", printed, re.M)
    if not wer or not stage_seconds(printed).keys() >= {*_TEST_STAGES, *_ACOUSTIC_STAGES}:
        raise InputError(origin, "the peer printed no WER of its SAT system, or too few times", "Check --peer")
    return float(wer[1])


def part_of(run: Result, printed: str, part: str) -> Result:
    """Of a run that was stopped, the stages that it finished."""
    times = [pair for stage, pair in stage_seconds(printed).items() if PARTS[part](stage)]
    return replace(run, seconds=sum(wall for wall, _ in times), cpu_seconds=sum(cpu for _, cpu in times))


def baseline(bench: Bench, name: str, corpus: Callable[[], Path], split: str, part: str) -> Result:
    """`part` is one of PARTS, which all come from one run."""

    def measure(folder: Path) -> Result:
        command = ["bash", bench.given("peer"), bench.kaldi_scripts, corpus(), split, folder / "recipe"]
        path = os.pathsep.join([str(Path(sys.executable).parent), str(programs_folder()), os.environ["PATH"]])
        # Both streams go to the log, which outlives a stop at the cap.
        merged = ["bash", "-c", 'exec "$@" >&2', "baseline", *command]
        cost = run_logged(merged, folder / "printed.txt", {"PATH": path}, bench.script_cap)
        return Result(*cost, wer=final_wer(log.read_text("utf-8", "replace"), log))

    key = ("baseline", name, split)
    log = bench.folder(key) / "printed.log"
    run = bench.measured(key, measure, peer=True)
    return run if run.absent else part_of(run, log.read_text("utf-8", "replace"), part)
