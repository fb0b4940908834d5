"""Word error of each G2P method on held-out words. Run as `python -m benchmarks.g2p FOLDER...`.

A folder has LANGUAGE_train.tsv and LANGUAGE_dev.tsv for each language. A word is right if what `xlkaldi g2p apply`
prints for it is, character for character, a line of the dev file. Times are CPU time.
"""

import contextlib
import io
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.markdown import table
from xlkaldi.cli import g2p
from xlkaldi.g2p.methods import METHODS
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.running import run
from xlkaldi.text import read_lines


class Result(NamedTuple):
    word_error: float
    training_seconds: float
    words_a_second: float


def measure(train: Path, dev: Path, method: str, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()) as output:
        start = time.process_time()
        g2p.train(lexicon=train, out=Path(scratch), method=method, seed=seed)
        trained = time.process_time()
        g2p.apply(Path(scratch), dev)
        applied = time.process_time()
    printed, right = output.getvalue().splitlines(), set(read_lines(dev))
    return Result(
        100 * mean(line not in right for line in printed), trained - start, len(printed) / (applied - trained)
    )


def compare(folder: Path, methods: list[str], seed: int) -> str:
    languages = sorted(path.name.removesuffix("_train.tsv") for path in folder.glob("*_train.tsv"))
    if not languages:
        raise InputError(folder, "there is no LANGUAGE_train.tsv here", "Give a folder of train and dev files")
    columns = [
        [measure(folder / f"{name}_train.tsv", folder / f"{name}_dev.tsv", method, seed) for name in languages]
        for method in methods
    ]
    rows = [[name, *(f"{column[row].word_error:.1f}" for column in columns)] for row, name in enumerate(languages)]
    rows += [
        ["average", *(f"{mean(each.word_error for each in column):.2f}" for column in columns)],
        ["longest training, s", *(f"{max(each.training_seconds for each in column):.1f}" for column in columns)],
        ["fewest words a second", *(f"{min(each.words_a_second for each in column):.0f}" for column in columns)],
    ]
    return table([folder.name, *methods], rows)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.g2p", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    for folder in chosen.folders:
        print(compare(folder, chosen.methods, chosen.seed), end="\n\n", flush=True)


if __name__ == "__main__":
    run(main)
