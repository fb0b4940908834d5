"""What `--spelling` names."""

import os

from xlkaldi.spelling.espeak import Espeak
from xlkaldi.spelling.rules import Rules
from xlkaldi.spelling.speller import Speller

Spelling = str | os.PathLike[str] | Speller | None


def choose_spelling(choice: Spelling, encoding: str = "utf-8") -> Speller | None:
    """`choice` is "espeak:VOICE", the path of a table of rules, or already a speller."""
    if isinstance(choice, str) and choice.partition(":")[0] == "espeak":
        return Espeak(choice.partition(":")[2])
    return Rules.read(choice, encoding) if isinstance(choice, str | os.PathLike) else choice
