"""Writing Kaldi's "id word word" lines."""

import re
from collections.abc import Iterable

_WHITESPACE = re.compile(r"\s")


def line_id(id: str) -> str:
    """An utterance id as a line spells it: each whitespace character is `%20`, since a space ends the id."""
    return _WHITESPACE.sub("%20", id)


def transcript_line(id: str, words: Iterable[str]) -> str:
    """The line for one utterance, with no line ending."""
    return " ".join([line_id(id), *words])
