"""The form that every preparer writes: utterances.tsv, lexicon.txt and splits/NAME.txt."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file

MARK = ".prepared"
SUBSET_MINUTES = (5, 15, 45, 90)


@dataclass(frozen=True)
class Row:
    """One utterance. `audio` is absolute, or relative to the corpus folder."""

    id: str
    speaker: str
    audio: Path
    seconds: float
    text: str


def claim_folder(folder: Path) -> None:
    """Mark `folder` as a preparer's, refusing one that holds somebody else's files."""
    if folder.exists() and not (folder / MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(folder, "this exists and no preparer made it", "Name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).touch()


def write_corpus(
    folder: Path, rows: Sequence[Row], lexicon: Mapping[str, Sequence[str]], splits: Mapping[str, Sequence[Row]]
) -> None:
    """Write a corpus. `lexicon` maps each word to its pronunciations, whose phones are separated by spaces."""
    claim_folder(folder)
    # The table goes first and returns last, so a folder that has one is complete.
    (folder / "utterances.tsv").unlink(missing_ok=True)
    write_lines(folder / "lexicon.txt", (f"{word}\t{phones}" for word in sorted(lexicon) for phones in lexicon[word]))
    # A smaller corpus lacks some of the subsets that an earlier run wrote.
    for minutes in SUBSET_MINUTES:
        (folder / "splits" / f"train{minutes}.txt").unlink(missing_ok=True)
    for name, members in splits.items():
        write_lines(folder / "splits" / f"{name}.txt", sorted(row.id for row in members))
    lines = (f"{row.id}\t{row.speaker}\t{row.audio}\t{row.seconds:.2f}\t{row.text}" for row in rows)
    write_lines(folder / "utterances.tsv", ["id\tspeaker\taudio\tseconds\ttext", *lines])


def report(folder: Path, rows: Sequence[Row], candidates: int) -> None:
    minutes = sum(row.seconds for row in rows) / 60
    print(f"{folder}: kept {len(rows)} of {candidates} utterances, {minutes:.1f} minutes", file=sys.stderr)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_file(path) as partial:
        partial.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
