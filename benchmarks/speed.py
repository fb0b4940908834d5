"""Time from audio to test transcripts, beside Kaldi's own scripts. Run as `python -m benchmarks.speed`.

Use a quiet machine, and run `port` once beforehand so that no download is timed.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.markdown import table
from benchmarks.peer import run_peer
from benchmarks.processes import XLKALDI, run_logged
from benchmarks.protocol import DEFAULT_FEATURES, Target, read_hypotheses, system_options
from xlkaldi.cli.running import run
from xlkaldi.runtime.files import cache_folder
from xlkaldi.runtime.workspace import available_cores
from xlkaldi.scoring import score

FEATURES = {"train": "mfcc", "port": DEFAULT_FEATURES}
HEADINGS = ("system", "wall time (s)", "training (s)", "peak memory (MB)", "test WER", "times as fast")


class Result(NamedTuple):
    system: str
    seconds: float
    training_seconds: float
    peak_bytes: int
    wer: float

    def cells(self, baseline_seconds: float) -> list[str]:
        figures = f"{self.seconds:.1f} {self.training_seconds:.1f} {self.peak_bytes / 1e6:.0f} {self.wer:.1f}"
        return [self.system, *figures.split(), f"{baseline_seconds / self.seconds:.2f}"]


@contextmanager
def cold_cache(parent: Path) -> Iterator[Path]:
    """A cache with Kaldi and the encoders, but no features."""
    with tempfile.TemporaryDirectory(prefix="cache-", dir=parent) as folder:
        for name in ("kaldi", "encoders"):
            (cache_folder() / name).mkdir(parents=True, exist_ok=True)
            Path(folder, name).symlink_to(cache_folder() / name)
        yield Path(folder).absolute()


def run_ours(command: str, inputs: list[object], target: Target, source: Path | None, folder: Path) -> Result:
    model, hypotheses, features = folder / "model", folder / "test.txt", FEATURES[command]
    with cold_cache(folder.parent) as cache:
        environment, options = {"XLKALDI_CACHE": str(cache)}, [*inputs, *system_options(command, features, source)]
        training = run_logged([*XLKALDI, command, *options, "--out", model], folder / "training.txt", environment)
        decoding = run_logged([*XLKALDI, "transcribe", model, target.split("test")], hypotheses, environment)
    return Result(
        f"xlkaldi {command}, {features} features",
        training.seconds + decoding.seconds,
        training.seconds,
        max(training.peak_bytes, decoding.peak_bytes),
        score(target.references("test"), read_hypotheses(hypotheses)).wer,
    )


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--corpora", type=Path, required=True, help="the folder that holds the target corpora")
    add("--peer", type=Path, required=True, help="the baseline's script; see benchmarks/peer.py")
    add("--kaldi", type=Path, required=True, help="a Kaldi checkout, which need not be compiled")
    add("--work", type=Path, required=True, help="each run makes a new folder here")
    add("--target", default="mboshi", help="a folder inside --corpora")
    add("--split", default="train15")
    add("--systems", nargs="+", choices=FEATURES, default=list(FEATURES), help="train uses MFCC, port its defaults")
    add("--source", type=Path, help="for port")
    return parser.parse_args()


def main() -> None:
    chosen = parse_arguments()
    target = Target(chosen.corpora / chosen.target)
    inputs = target.closed_inputs(chosen.split)
    chosen.work.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=f"{target.folder.name}-{chosen.split}-", dir=chosen.work))
    peer = run_peer(chosen.peer, chosen.kaldi, target.folder, chosen.split, work / "peer")
    results = [Result("Kaldi's scripts, SAT", peer.seconds, peer.training_seconds, peer.peak_bytes, peer.wer)]
    try:
        for command in chosen.systems:
            results.append(run_ours(command, inputs, target, chosen.source, work / command))
    finally:  # a failure doesn't cost the minutes already measured
        print(f"{chosen.target}, {chosen.split}, closed vocabulary, {available_cores()} cores.\n")
        print(table(HEADINGS, [result.cells(peer.seconds) for result in results]))
        print(
            "\nTraining is all the work before the test speech: features, models, the graph and decoding dev. "
            f"Kaldi's scripts spend {peer.acoustic_seconds:.1f} s of it on the models. "
            "Memory is that of the largest single process."
        )


if __name__ == "__main__":
    run(main)
