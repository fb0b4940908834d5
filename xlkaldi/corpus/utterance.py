"""One stretch of speech by one speaker."""

import re
from dataclasses import dataclass

from xlkaldi.corpus.audio import Audio
from xlkaldi.text import clean


@dataclass(frozen=True)
class Utterance:
    """`words` is None if there is no transcript. `origin` is the file, or "file:line", to name in messages."""

    id: str
    speaker: str
    audio: Audio
    words: tuple[str, ...] | None
    origin: str


def split_words(transcript: str) -> tuple[str, ...]:
    return tuple(clean(transcript).split())


def clean_id(text: str) -> str:
    """An id or a speaker's name in a form that fits on one line and matches across files."""
    # A file name that is not UTF-8 holds surrogates, which cannot be printed.
    printable = text.encode(errors="backslashreplace").decode()
    return re.sub(r"[\t\r\n]", " ", clean(printable)).strip()
