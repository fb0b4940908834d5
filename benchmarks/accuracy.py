"""Word error rates of `train` and `port`, as a Markdown table. Run as `python -m benchmarks.accuracy`.

Models and hypotheses stay in the work folder, and a rerun skips them. After a change to xlkaldi, use a new folder.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import quote

from benchmarks.comparison import Difference, with_interval
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI, run_logged
from benchmarks.protocol import DEFAULT_FEATURES, NO_SPEECH, Target, Transcripts, read_hypotheses, system_options
from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.folders import MANIFEST, checksum
from xlkaldi.runtime.running import run
from xlkaldi.scoring import score

COMMANDS = ("train", "port")
SAMPLED_WORDS = 300
NO_LEXICON, PART_OF_LEXICON = "closed-no-lexicon", f"closed-{SAMPLED_WORDS}-words"
VOCABULARIES = ("closed", NO_LEXICON, PART_OF_LEXICON, "open", "text")
HEADINGS = ("corpus", "split", "vocabulary", "features", *COMMANDS, "port − train", "fewer errors")


@dataclass(frozen=True)
class Condition:
    """One row of the table."""

    target: Target
    split: str
    vocabulary: str
    features: str

    @property
    def labels(self) -> list[str]:
        return [self.target.folder.name, self.split, self.vocabulary, self.features]

    def allows(self, command: str) -> bool:
        return self.split != NO_SPEECH or (command == "port" and self.vocabulary.startswith("closed"))

    def hypotheses(self, command: str, source: Path | None, part: str, work: Path) -> Transcripts:
        """Trains and transcribes only what `work` lacks."""
        # A manifest lists its folder's checksums, so another source never reuses this one's results.
        borrowed = f"-{checksum(source / MANIFEST)[:8]}" if source and command == "port" else ""
        folder = work / quote("-".join([*self.labels, command]) + borrowed, safe="")
        model, hypotheses = folder / "model", folder / f"{part}.txt"
        if not hypotheses.exists():
            if not model.exists():
                options = [*self._inputs(folder), *system_options(command, self.features, source)]
                run_logged([*XLKALDI, command, *options, "--out", model], folder / "training.txt")
            run_logged([*XLKALDI, "transcribe", model, self.target.split(part)], hypotheses)
        return read_hypotheses(hypotheses)

    def _inputs(self, folder: Path) -> list[object]:
        if self.vocabulary == "closed":
            return self.target.closed_inputs(self.split)
        if self.vocabulary == NO_LEXICON:
            return self.target.closed_inputs(self.split, "none")
        if self.vocabulary == PART_OF_LEXICON:
            return self.target.closed_inputs(self.split, self.target.sampled_lexicon(SAMPLED_WORDS, folder))
        return self.target.open_inputs(self.split, folder, "train" if self.vocabulary == "text" else None)


def result_cells(references: Transcripts, by_command: dict[str, Transcripts | None]) -> list[str]:
    """A command that failed has no transcripts; one that was not run is absent."""
    scores = {command: score(references, words) for command, words in by_command.items() if words is not None}
    cells = dict.fromkeys(COMMANDS, "") | dict.fromkeys(by_command, "failed")
    cells |= {name: with_interval(each) for name, each in scores.items()}
    trained, ported = map(by_command.get, COMMANDS)
    if trained is None or ported is None:
        return [*cells.values(), "", ""]
    difference = Difference.between(references, ported, trained)
    return [*cells.values(), str(difference), difference.fewer_errors]


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("--corpora", type=Path, required=True, help="the folder that holds the target corpora")
    add("--work", type=Path, required=True, help="a folder for models, hypotheses and logs")
    add("--targets", nargs="+", default=["mboshi", "mandarin"], help="folders inside --corpora")
    add("--splits", nargs="+", default=["train5", "train15", "train90"], help=f"{NO_SPEECH} ports with no speech")
    add("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    add("--features", nargs="+", default=[DEFAULT_FEATURES], help=f"{DEFAULT_FEATURES} leaves the option out")
    add("--vocabulary", nargs="+", choices=VOCABULARIES, default=["closed"], help="text adds train's")
    add("--source", type=Path, help="for port")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    return parser.parse_args()


def main() -> None:
    chosen = parse_arguments()
    references = {
        target: target.references(chosen.part) for target in (Target(chosen.corpora / n) for n in chosen.targets)
    }
    for target, split in product(references, set(chosen.splits) - {NO_SPEECH}):
        target.split(split)  # a misspelt name fails now, not an hour in
    rows, failures = [], []
    for values in product(references, chosen.splits, chosen.vocabulary, chosen.features):
        condition, by_command = Condition(*values), dict[str, Transcripts | None]()
        for command in filter(condition.allows, chosen.commands):
            try:
                by_command[command] = condition.hypotheses(command, chosen.source, chosen.part, chosen.work)
            except XlkaldiError as error:
                by_command[command] = None
                failures.append(f"error: {error}")
        if by_command:
            rows.append([*condition.labels, *result_cells(references[condition.target], by_command)])
    print(f"WER on {chosen.part}, with 95% bootstrap intervals; that of the difference is paired.\n")
    print(table(HEADINGS, rows))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    run(main)
