"""One stretch of speech by one speaker."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from xlkaldi.corpus.audio import Audio
from xlkaldi.text import clean


class Track(NamedTuple):
    """One channel of a recording as NIST's scoring tools name it. They want tracks in the order of their `rank`."""

    rank: int
    file: str
    channel: str


@dataclass(frozen=True)
class Utterance:
    """`words` is None if there is no transcript. `origin` is the file, or "file:line", to name in messages.

    `track` has the names that an STM file or Kaldi's reco2file_and_channel gives the recording.
    """

    id: str
    speaker: str
    audio: Audio
    words: tuple[str, ...] | None
    origin: str
    track: Track | None = None


def split_words(transcript: str) -> tuple[str, ...]:
    return tuple(clean(transcript).split())


def clean_id(text: str) -> str:
    """An id or a speaker's name in a form that fits on one line and matches across files."""
    # A file name that is not UTF-8 holds surrogates, which cannot be printed.
    printable = text.encode(errors="backslashreplace").decode()
    return re.sub(r"[\t\r\n]", " ", clean(printable.replace("\u200b", ""))).strip()
