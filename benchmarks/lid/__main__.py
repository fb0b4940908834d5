"""Language identification, on folds that share no speaker with any part's training. See docs/lid-evaluation.md."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import xlkaldi as xk
from benchmarks.lid import product, published, tables
from benchmarks.lid.conditions import CONDITIONS, SINGLE
from benchmarks.lid.folds import PARTS, Fold, build_source, read_groups
from benchmarks.lid.results import fused
from benchmarks.lid.scores import Scores
from benchmarks.lid.whisper import read_answers
from xlkaldi.lid.chapter.systems import CHAPTER_SYSTEMS
from xlkaldi.lid.identifier import DEFAULT_SYSTEMS, SYSTEMS
from xlkaldi.lid.system import Clips, Setup
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import open_workspace

CHAPTER, DEFAULT, EVERYTHING = "all the chapter's", "default", "everything"
FUSIONS = {**published.FUSIONS, CHAPTER: tuple(CHAPTER_SYSTEMS), DEFAULT: DEFAULT_SYSTEMS, EVERYTHING: tuple(SYSTEMS)}
HEADLINES = ("the thesis's fusion", CHAPTER, DEFAULT)
DRAWN = ("gmm-ubm", *FUSIONS["the thesis's fusion"], *HEADLINES)
ESPERANTO = "eo"


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.lid", description=__doc__)
    add = parser.add_argument
    add("--world", type=Path, required=True, help="a folder with a corpus and its lexicon.txt for each language")
    add("--work", type=Path, required=True, help="keeps the source and all scores, so that a run resumes")
    add("--part", choices=PARTS, default="dev")
    add("--systems", nargs="*", choices=SYSTEMS, default=list(SYSTEMS), help="a fusion needs all of its own")
    add("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    add("--languages", nargs="+", help="tell only these apart; the source still pools all")
    add("--features", help="for the encoder's system")
    add("--layer", type=int)
    add("--open-set", action="store_true", help="test the default on languages that were left out of training")
    add("--add", type=Path, help="test the default with this corpus as one more language; it needs splits")
    add("--speed", action="store_true", help="time the default; run nothing else meanwhile")
    return parser.parse_args()


def source_in(work: Path, world: Path, groups: dict[str, list[xk.Corpus]]) -> xk.Source:
    return xk.Source.read(out) if (out := work / "source").exists() else build_source(world, groups, out)


def system_sections(chosen: Namespace, folds: list[Fold], scores: Scores) -> Iterator[tuple[str, str]]:
    languages = [corpus.language for corpus in folds[0].test]
    fusions = {name: members for name, members in FUSIONS.items() if set(members) <= set(chosen.systems)}
    rows = {name: (name,) for name in chosen.systems} | fusions
    results = {name: fused(members, folds, chosen.conditions, scores) for name, members in rows.items()}
    if drawn := {name: results[name] for name in DRAWN if name in results}:
        with atomic_file(chosen.work / f"{chosen.part}-det.svg") as svg:
            svg.write_text(tables.det_curves(drawn), "utf-8")
    yield f"{len(languages)} languages, {chosen.part}", tables.overview(results)
    if headlines := {name: results[name] for name in HEADLINES if name in results}:
        yield "The main figures", tables.headlines(headlines)
        if ESPERANTO in languages:
            yield "Esperanto, which Whisper doesn't list", tables.one_language(headlines, languages.index(ESPERANTO))
    if several := {name: fusions[name] for name in headlines if len(fusions[name]) > 1}:
        yield "What fusion gains", tables.gains(results, several)
    if chosen.part == "test" and (default := results.get(DEFAULT, {}).get(SINGLE)):
        yield "Whisper's own detection", tables.beside_whisper(default, languages, read_answers(chosen.work))


def sections(chosen: Namespace, folds: list[Fold], scores: Scores) -> Iterator[tuple[str, str]]:
    if chosen.systems:
        yield from system_sections(chosen, folds, scores)
    if chosen.open_set:
        yield "None of these", product.open_set(folds, chosen.conditions, scores)
    if chosen.add:
        yield "One more language", product.added_language(chosen.add, chosen.part, folds, chosen.conditions, scores)
    if chosen.speed:
        yield "Speed", product.speed(folds[0], scores)


def main() -> None:
    chosen = parse_arguments()
    groups = read_groups(chosen.world)
    names = sorted(set(chosen.languages or groups))
    if len(names) < 2 or set(names) - groups.keys():
        raise InputError(chosen.world, f"its languages are {list(groups)}", "Choose two or more of its folders")
    folds = [Fold.of({name: groups[name] for name in names}, group) for group in PARTS[chosen.part]]
    with open_workspace() as workspace:
        settings = Setup(features=chosen.features, layer=chosen.layer)
        scores = Scores(
            chosen.work, Clips([], workspace), settings, partial(source_in, chosen.work, chosen.world, groups)
        )
        for title, text in sections(chosen, folds, scores):
            print(f"## {title}\n\n{text}\n", flush=True)


if __name__ == "__main__":
    run(main)
