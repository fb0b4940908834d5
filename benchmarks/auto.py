"""`--method auto` against each single method, with the built-in source. Run as `python -m benchmarks.auto`."""

from argparse import ArgumentParser
from pathlib import Path

import xlkaldi as xk
from benchmarks.cells import Cell, Cells
from benchmarks.comparison import Difference
from benchmarks.markdown import table
from benchmarks.material import Material, read_language
from local.table_form import claim_folder
from xlkaldi.features.request import FeatureRequest
from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.running import run
from xlkaldi.transfer.methods import METHODS, SourceParts

WITHOUT_FRAMES = [name for name, method in METHODS.items() if method.needs < SourceParts.FRAMES]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.auto", description=__doc__)
    add = parser.add_argument
    add("targets", type=Path, nargs="+")
    add("--work", type=Path, required=True, help="keeps the hypotheses, which a rerun then skips")
    add("--methods", nargs="+", choices=WITHOUT_FRAMES, default=WITHOUT_FRAMES)
    add("--minutes", nargs="+", type=int, default=[5, 15])
    add("--features")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    chosen = parser.parse_args()
    claim_folder(chosen.work)
    names, rows = ["auto", *chosen.methods], []
    for path in chosen.targets:
        target = Material(*read_language(path))
        source = xk.Source.built_in(FeatureRequest(chosen.features).resolve(target.corpus))
        cells = Cells(chosen.work / target.corpus.language, chosen.part)
        cells.claim(target, features=chosen.features)
        for minutes in chosen.minutes:
            if cells.fill(target, source, minutes, names, features=chosen.features):
                raise XlkaldiError("A method failed; see above.")
            references, every = cells.references(), cells.hypotheses()
            heard = {name: every[Cell(name, minutes)] for name in names}
            rates = {name: xk.score(references, words).wer for name, words in heard.items()}
            loss = Difference.between(references, heard["auto"], heard[min(chosen.methods, key=rates.__getitem__)])
            rows.append([target.corpus.language, str(minutes), *(f"{wer:.1f}" for wer in rates.values()), str(loss)])
    print(table(("corpus", "minutes", *names, "auto − best"), rows))


if __name__ == "__main__":
    run(main)
