"""Annotators' marks for noise and pauses, in the spelling that `xlkaldi.text.garbage` knows."""

import re

from xlkaldi.corpus.generated import human_text
from xlkaldi.text.garbage import NOISE, UNKNOWN, is_garbage, is_marked_word, without_stretches

_PAUSES = frozenset({"sil", "sp", "spn", "<p:>", "<p>", "[sil]", "[silence]", "!sil", "silent", "sounding"})
# Square and round brackets may hold speech, which only the whole corpus can show.
_NOTE = re.compile(r"\{[^{}]*\}")
_ENCLOSED = re.compile(r"\(+(\w+)\)+|\*(\w+)\*")


def with_broadcast_marks(text: str) -> str:
    """In Transcriber and STM files, all that is in square brackets is an event, and %uh is a hesitation."""
    if (written := human_text(text)) is None:
        return text
    text = re.sub(r"\[[^\[\]]*\]", lambda found: f" {found[0] if is_garbage(found[0]) else NOISE} ", written)
    return re.sub(r"(?<!\S)(\(%[^\W\d]+\)|%[^\W\d]+)", UNKNOWN, text)


def has_words(text: str) -> bool:
    """Whether an annotation is more than a pause, punctuation or marks."""
    if text.strip().lower() in _PAUSES:
        return False
    text = _ENCLOSED.sub(lambda found: " " if is_garbage(f"[{found[1] or found[2]}]") else found[0], text)
    tokens = without_stretches(_NOTE.sub(" ", text).split())
    return any(
        any(map(str.isalnum, token)) and not is_garbage(token.rstrip(".,;!?")) and not is_marked_word(token)
        for token in tokens
    )
