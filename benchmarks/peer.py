"""The baseline: a script that runs Kaldi's own stages, called as `SCRIPT WSJ_S5 CORPUS SPLIT WORK`.

It prints `TIME split stage wall=seconds ...` for each stage and `WER split sat dev=... test=...`.
"""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import run_logged
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import InputError

_DETOURS = ("graph-tri", "decode-tri-dev", "decode-tri-test")  # not on the way to the SAT system
_TEST_STAGES = ("mfcc-test", "decode-sat-test")
_ACOUSTIC_STAGES = ("mono", "ali-mono", "tri", "ali-tri", "lda", "ali-lda", "sat")


@dataclass(frozen=True)
class PeerRun:
    stage_seconds: dict[str, float]
    wer: float
    peak_bytes: int

    @classmethod
    def parse(cls, printed: str, peak_bytes: int, origin: Path) -> "PeerRun":
        stages = {stage: float(wall) for stage, wall in re.findall(r"^TIME \S+ (\S+) wall=([\d.]+)", printed, re.M)}
        wer = re.search(r"^WER \S+ sat .*test=([\d.]+)", printed, re.M)
        if not wer or not stages.keys() >= {*_TEST_STAGES, *_ACOUSTIC_STAGES}:
            raise InputError(origin, "the peer printed no WER of its SAT system, or too few times", "Check --peer")
        return cls(stages, float(wer[1]), peak_bytes)

    @property
    def seconds(self) -> float:
        return sum(seconds for stage, seconds in self.stage_seconds.items() if stage not in _DETOURS)

    @property
    def training_seconds(self) -> float:
        """The work that `xlkaldi train` does too: features, models, the graph and decoding dev."""
        return self.seconds - sum(self.stage_seconds[stage] for stage in _TEST_STAGES)

    @property
    def acoustic_seconds(self) -> float:
        return sum(self.stage_seconds[stage] for stage in _ACOUSTIC_STAGES)


def run_peer(script: Path, kaldi: Path, corpus: Path, split: str, folder: Path) -> PeerRun:
    """`folder` must be new, or the script skips stages."""
    scripts, output = kaldi / "egs/wsj/s5", folder / "peer.txt"
    if not (scripts / "steps").is_dir():
        raise InputError(kaldi, "this has no egs/wsj/s5/steps", "Give the top folder of a Kaldi checkout")
    path = os.pathsep.join([str(Path(sys.executable).parent), str(programs_folder()), os.environ["PATH"]])
    cost = run_logged(["bash", script, scripts, corpus, split, folder / "recipe"], output, {"PATH": path})
    printed = "\n".join(file.read_text("utf-8", "replace") for file in (output, output.with_suffix(".log")))
    return PeerRun.parse(printed, cost.peak_bytes, output)
