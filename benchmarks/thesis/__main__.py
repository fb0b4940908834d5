"""The stages of `egs/thesis/run.sh`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import xlkaldi as xk
from benchmarks.cells import Cells
from benchmarks.material import Material, read_language
from benchmarks.thesis import report
from benchmarks.thesis.plan import MINUTES, methods_at
from benchmarks.thesis.sources import band_of, other_languages, source_folder
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.running import run


def build_sources(chosen: Namespace) -> None:
    _plan(chosen)
    languages, wanted = [read_language(path) for path in dict.fromkeys(chosen.sources)], {}
    for path in chosen.targets:
        target = Material(*read_language(path), chosen.seed)
        others = other_languages(target.corpus, languages, chosen.aliases.replace(",", " ").split())
        options = {"features": chosen.features, "band": band_of(target.corpus, others)}
        folder = source_folder(chosen.work, others, seed=chosen.seed, **options)
        names = [corpus.language for corpus, _ in others]
        _cells(chosen, target).claim(target, source=folder.name, languages=names, **options)
        wanted[folder] = others, options
    for folder, (others, options) in wanted.items():
        if not folder.exists():
            log.info("%s", xk.build_source(others, folder, seed=chosen.seed, **options))


def train(chosen: Namespace) -> None:
    plan, failures = _plan(chosen), []
    for path in chosen.targets:
        target = Material(*read_language(path), chosen.seed)
        cells = _cells(chosen, target)
        if not cells.folder.exists() or not (folder := chosen.work / "sources" / cells.inputs["source"]).exists():
            raise InputError(path, "no source has been built for this target", "Start from stage 0")
        cells.check(target, features=chosen.features)
        source, options = xk.Source.read(folder), {name: cells.inputs[name] for name in ("features", "band")}
        for minutes, methods in plan.items():
            if minutes and not target.training(minutes):
                log.info("%s has under %d minutes to train on, so that size is left out", path, minutes)
            else:
                failures += cells.fill(target, source, minutes, methods, **options)
    if failures:
        sys.exit("\n".join(failures))


def write_report(chosen: Namespace) -> None:
    targets = []
    for folder in sorted(chosen.work.glob("targets/*")):
        if hypotheses := (cells := Cells(folder, chosen.part)).hypotheses():
            inputs, references = cells.inputs, cells.references()
            setting = (
                f"{inputs['features'].upper()} features in the {inputs['band']} band, with seed {inputs['seed']}. "
                f"Source: {', '.join(inputs['languages'])}. Scored on {sum(map(len, references.values()))} words."
            )
            targets.append(report.Results(folder.name, setting, references, hypotheses))
    if not targets:
        raise InputError(chosen.work, f"there are no results on {chosen.part}", "Start from stage 0, or change --part")
    text = report.markdown(targets, chosen.part, f"{chosen.part}.svg")
    for suffix, content in ("md", text), ("svg", report.plot(targets)):
        with atomic_file(chosen.work / f"{chosen.part}.{suffix}") as partial:
            partial.write_text(content, "utf-8")
    print(text, end="")


def _plan(chosen: Namespace) -> dict[int, list[str]]:
    amounts = chosen.minutes.replace(",", " ").split()
    if not all(amount.isdecimal() for amount in amounts):
        raise InputError("--minutes", f"{chosen.minutes!r} is not a list of whole numbers", "Write it as 0,5,15")
    methods = chosen.methods.replace(",", " ").split()
    return {minutes: methods_at(minutes, methods) for minutes in sorted(map(int, amounts)) or MINUTES}


def _cells(chosen: Namespace, target: Material) -> Cells:
    return Cells(chosen.work / "targets" / target.corpus.language, chosen.part)


def main() -> None:
    stages = {"sources": build_sources, "train": train, "report": write_report}
    parser = ArgumentParser(prog="python -m benchmarks.thesis", description=__doc__)
    add = parser.add_argument
    add("stage", choices=list(stages))
    add("--work", type=Path, required=True)
    add("--targets", type=Path, nargs="*", default=[])
    add("--sources", type=Path, nargs="*", default=[])
    add("--aliases", default="", help="names of one language, as in 'czech=cs,mandarin=zh=cmn'")
    add("--methods", default="", help="separated by commas")
    add("--minutes", default="", help="separated by commas")
    add("--features", choices=("plp", "mfcc"), default="plp")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    add("--seed", type=int, default=0)
    chosen = parser.parse_args()
    stages[chosen.stage](chosen)


if __name__ == "__main__":
    run(main)
