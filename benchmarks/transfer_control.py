"""Checks that TS-CTM works where the source is ideal. Run as `python -m benchmarks.transfer_control`.

The target is a corpus's `train5`, and the source is its other training speakers, on MFCC. TS-CTM should close most of
the gap between target-only training at 5 and at 90 minutes. It should also beat SCE once the source's tree is made to
ask useless questions, since it has a tree of its own.
"""

import tempfile
from argparse import ArgumentParser
from pathlib import Path

import xlkaldi as xk
from benchmarks.cells import CONTROL, TARGET_ONLY, Cell, Cells, digest
from benchmarks.comparison import Difference, with_interval
from benchmarks.markdown import table
from benchmarks.material import Material, read_language
from benchmarks.protocol import other_speakers
from benchmarks.useless_questions import UselessPooling, context_gain
from local.table_form import claim_folder
from xlkaldi.features.extraction import items_of
from xlkaldi.features.request import FeatureRequest
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.methods import METHODS
from xlkaldi.transfer.pooling import Pooling
from xlkaldi.transfer.source_builder import Language, pool_languages

FEATURES, FEW, MANY = "mfcc", 5, 90
TS_CTM = [name for name in METHODS if name.startswith("ts-ctm")]


def source_of_others(target: Material, pooling: Pooling, folder: Path) -> xk.Source:
    few = target.training(FEW)
    if not few or not target.training(MANY):
        raise InputError(target.corpus.origin, f"there are not {MANY} minutes to train on", "Give a larger corpus")
    others = other_speakers(target.splits["train"], few)
    folder /= f"source-{digest([(others, target.lexicon)])}"
    if folder.exists():
        return xk.Source.read(folder)
    front_end = FeatureRequest(FEATURES).resolve([*others, *few])
    with open_workspace() as workspace:
        language = Language(others.language, items_of(others), target.lexicon)
        return pool_languages([language], front_end, folder, workspace, target.seed, pooling=pooling)


def measure(target: Material, cells: Cells, pooling: Pooling, plan: dict[int, list[str]]) -> str:
    """Fill `cells`, and describe their source."""
    cells.claim(target)
    source = source_of_others(target, pooling, cells.folder)
    for minutes, methods in plan.items():
        if failures := cells.fill(target, source, minutes, methods, features=FEATURES):
            raise XlkaldiError(f"{len(failures)} of the methods failed; see above.")
    leaves, gain = source.model.tree.pdf_count, context_gain(source)
    return f"{source}. Its {leaves} leaves gain {gain:.2f} in log likelihood a frame over monophones."


def gap_closed(wer: float, few: float, many: float) -> str:
    return f"{(few - wer) / (few - many):.0%}" if few > many else ""


def results_table(cells: Cells, shown: list[Cell], gap: tuple[float, float]) -> str:
    references, hypotheses, rows = cells.references(), cells.hypotheses(), []
    for cell in shown:
        result = xk.score(references, hypotheses[cell])
        rows.append([f"`{cell.method}`", str(cell.minutes), with_interval(result), gap_closed(result.wer, *gap), ""])
        if cell.method in TS_CTM:
            rows[-1][-1] = str(Difference.between(references, hypotheses[cell], hypotheses[Cell("sce", FEW)]))
    return table(("method", "minutes", "WER", "gap closed", "− `sce`"), rows)


def control(target: Material, methods: list[str], part: str, work: Path) -> None:
    sound, useless = Cells(work / "sound", part), Cells(work / "useless", part)
    ends, ported = [Cell(TARGET_ONLY, FEW), Cell(TARGET_ONLY, MANY)], [Cell(name, FEW) for name in ("sce", *methods)]
    about = measure(target, sound, Pooling(), {FEW: [TARGET_ONLY, CONTROL, "sce", *methods], MANY: [TARGET_ONLY]})
    few, many = (xk.score(sound.references(), sound.hypotheses()[cell]).wer for cell in ends)
    print(f"Closed-vocabulary WER on {part}, with 95% bootstrap intervals; those of differences are paired.\n")
    print(about, results_table(sound, [*ends, Cell(CONTROL, FEW), *ported], (few, many)), sep="\n\n", flush=True)
    about = measure(target, useless, UselessPooling(), {FEW: ["sce", *methods]})
    print(f"\nWith useless questions. {about}", results_table(useless, ported, (few, many)), sep="\n\n")


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.transfer_control", description=__doc__)
    add = parser.add_argument
    add("target", type=Path, help=f"a corpus of many speakers, with {MANY} minutes to train on")
    add("--methods", nargs="+", choices=TS_CTM, default=TS_CTM, help="the variants of TS-CTM to run")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    add("--work", type=Path, help="keeps the sources and hypotheses, which a rerun then skips")
    chosen = parser.parse_args()
    if chosen.work:
        claim_folder(chosen.work)
    with tempfile.TemporaryDirectory() as folder:
        target, methods = Material(*read_language(chosen.target)), list(dict.fromkeys(chosen.methods))
        control(target, methods, chosen.part, chosen.work or Path(folder))


if __name__ == "__main__":
    run(main)
