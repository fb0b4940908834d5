"""The marks with which transcribers set aside what is foreign, unintelligible or not speech."""

import re
from collections.abc import Sequence

UNKNOWN = "<unk>"

_EVENTS = r"unk|[\w-]*noise|laugh\w*|cough\w*|breath\w*|music|inaudible|unintelligible|unclear|foreign|x+|\?+"
EVENT_TAG = re.compile(rf"<[\w/-]+>|\[({_EVENTS})\]", re.IGNORECASE)
_MARKED_WORD = re.compile(r"""([("«“]*(xxx+|yyy|\?{3}|\(\?+\))|[^@]+@(s:)?[a-z]{1,3})[.,;!?)"»”]*""", re.IGNORECASE)
_STRETCH = re.compile(r"<foreign\b[^<>]*>([^<]*)</foreign>|\(\(([^()]*)\)\)|<foreign\b[^<>]*/>", re.IGNORECASE)


def is_garbage(word: str) -> bool:
    """Whether a normalised word is a mark."""
    return bool(EVENT_TAG.fullmatch(word))


def is_marked_word(token: str) -> bool:
    return bool(_MARKED_WORD.fullmatch(token))


def without_stretches(tokens: Sequence[str]) -> Sequence[str]:
    """`tokens` with the unknown word for each word in a marked stretch, and for an empty stretch."""
    line = " ".join(tokens)
    if "<" not in line and "((" not in line:
        return tokens
    return _STRETCH.sub(lambda found: f" {UNKNOWN} " * (len((found[1] or found[2] or "").split()) or 1), line).split()
