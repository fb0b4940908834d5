"""A feature through each interface and beside its peers, at two sizes."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from benchmarks.markdown import table
from benchmarks.processes import XLKALDI
from benchmarks.speed.baseline import baseline
from benchmarks.speed.bench import CHECKOUT, COST_HEADINGS, Bench, NotGivenError, Result
from benchmarks.speed.features import FEATURES, Feature
from benchmarks.speed.inputs import AMOUNTS, SIZES, Inputs
from xlkaldi.kaldi.loader import programs_folder

COMMAND_LINE = "command line"


def ways(feature: Feature) -> dict[str, list[str]]:
    """The words of each command, with the inputs' names still in them."""
    ours = {
        COMMAND_LINE: [*XLKALDI, *feature.command.split()],
        "Python": [sys.executable, "-m", "benchmarks.speed.calls", *feature.python.split()],
    }
    if feature.steps_py:
        script, *arguments = feature.steps_py.split()
        ours["steps_py"] = [sys.executable, str(CHECKOUT / "steps_py" / script), *arguments]
    return ours | {name: command.split() for name, command in feature.peers.items()}


def filled(words: list[str], inputs: Inputs, out: Path) -> list[object]:
    program = words[0]
    if program.isalpha() and not (shutil.which(program) or shutil.which(program, path=programs_folder())):
        raise NotGivenError(f"{program} on the PATH")
    command: list[object] = []
    for word in words:
        if not (found := re.search(r"\{(\w+)\}", word)):
            command.append(word)
            continue
        value = out if found[1] == "out" else getattr(inputs, found[1])
        command += value if isinstance(value, list) else [word.replace(found[0], str(value))]
    return command


def timed(name: str, way: str, inputs: Inputs) -> Result:
    bench, words, peer = inputs.bench, ways(FEATURES[name])[way], way in FEATURES[name].peers
    if words[0] == "baseline":
        return baseline(bench, inputs.name, lambda: inputs.baseline_corpus, inputs.baseline_split, words[1])

    def measure(folder: Path) -> Result:
        return bench.run(filled(words, inputs, folder / "out"), folder, bench.cap if peer else 0)

    return bench.measured((name, inputs.name, way), measure, peer)


def compare(name: str, bench: Bench) -> str:
    feature, results = FEATURES[name], {}
    for way in ways(feature):
        small = large = Result(absent="not run")
        if "small" in bench.sizes:
            small = timed(name, way, Inputs(bench, "small"))
        if "large" in bench.sizes and not small.over:
            large = timed(name, way, Inputs(bench, "large"))
        results[way] = small, large
    rows = []
    for way, (small, large) in results.items():
        against = [run.times(ours) for run, ours in zip((small, large), results[COMMAND_LINE], strict=True)]
        growth = large.times(small), large.times(small, cpu=True)
        rows.append([way, *small.cells(), against[0], *large.cells(), against[1], *growth])
    headings = [f"{size}: {heading}" for size in SIZES for heading in (*COST_HEADINGS, "over the command's")]
    amounts = " and ".join(f"{Inputs(bench, size).minutes * AMOUNTS[feature.unit]:,g}" for size in SIZES)
    caption = f"{amounts} {feature.unit}. {feature.note}".strip()
    return f"{caption}\n\n{table(['way', *headings, 'growth: wall', 'growth: CPU'], rows)}"


def prepare(name: str, bench: Bench) -> None:
    """Makes the inputs, and times nothing."""
    for size in bench.sizes:
        for words in ways(FEATURES[name]).values():
            with suppress(NotGivenError):
                filled(words, Inputs(bench, size), Path())
