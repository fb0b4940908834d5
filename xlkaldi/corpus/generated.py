"""Telling the recogniser's annotations from a person's.

A generated annotation ends in a checksum of its words, such as `[auto:3fa94c]`. Annotations' texts and tiers' names are
all that ELAN, Praat and Transcriber each keep, also when one converts another's file.
"""

import hashlib
import re

from xlkaldi.text import clean

WORD_TIER, PHONE_TIER = "xlkaldi-words", "xlkaldi-phones"

_MARK = re.compile(r"\[auto:([0-9a-f]*)\]")


def marked(text: str) -> str:
    return f"{text} [auto:{_checksum(text)}]"


def human_text(annotation: str) -> str | None:
    """The annotation without marks, or None if it is as the recogniser left it: speech that nobody has transcribed."""
    # Merging annotations leaves several marks in one.
    parts = _MARK.split(annotation)
    texts, checksums = parts[::2], parts[1::2]
    if not checksums:
        return annotation
    if not texts[-1].strip() and [_checksum(text) for text in texts[:-1]] == checksums:
        return None
    return " ".join(" ".join(texts).split())


def is_timing_tier(name: str) -> bool:
    """Whether a tier holds the times of single words or phones that xlkaldi found. It is never a transcript."""
    return name.startswith((WORD_TIER, PHONE_TIER))


def _checksum(text: str) -> str:
    # Editors change spacing and Unicode composition unasked.
    return hashlib.sha256(" ".join(clean(text).split()).encode()).hexdigest()[:6]
