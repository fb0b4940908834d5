"""Normalises the Indonesian texts, and halves the held-out hotel reviews."""

from pathlib import Path

from local.command import run
from local.table_form import claim_folder, write_lines
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines, read_sentences

DOMAIN, HELD_OUT = "hotels-train", "hotels-dev"


def main(texts: Path, out: Path) -> None:
    """Write OUT/train/NAME.txt for each training text in TEXTS, and OUT/tune.txt and OUT/report.txt."""
    training = sorted(path for path in texts.glob("*.txt") if path.stem != HELD_OUT)
    if not all((texts / f"{name}.txt").is_file() for name in (DOMAIN, HELD_OUT)) or len(training) < 2:
        raise InputError(texts, f"this needs {DOMAIN}.txt, {HELD_OUT}.txt and another .txt file", "Check the path")
    claim_folder(out)
    for stale in out.glob("train/*.txt"):
        stale.unlink()
    for path in training:
        _normalise(path, out / "train" / path.name)
    # A line is a review. Its sentences stay together, and one that a model trains on can't judge it.
    seen = {line.strip() for path in training for line in read_lines(path)} | {""}
    reviews = [
        line for line in dict.fromkeys(map(str.strip, read_lines(texts / f"{HELD_OUT}.txt"))) if line not in seen
    ]
    for name, half in ("tune", reviews[::2]), ("report", reviews[1::2]):
        write_lines(out / "typed" / f"{name}.txt", half)
        if not _normalise(out / "typed" / f"{name}.txt", out / f"{name}.txt"):
            raise InputError(texts / f"{HELD_OUT}.txt", "too few of its lines are new text", "Give more reviews")


def _normalise(typed: Path, out: Path) -> int:
    sentences = [" ".join(words) for words in read_sentences(typed, language="id")]
    write_lines(out, sentences)
    return len(sentences)


if __name__ == "__main__":
    run(main)
