"""One spelling for characters that look alike."""

import unicodedata
from collections.abc import Iterable

import regex

ZERO_WIDTH_SPACE = "\u200b"

_ODD_SPACES = "\v\f\x85\u00a0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# The zero-width joiner and non-joiner stay: Persian and the Indic scripts spell with them.
_INVISIBLE = "\u00ad\u034f\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_PLAIN = str.maketrans(
    dict.fromkeys(_ODD_SPACES, " ")
    | dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’‛", "'")
    | dict.fromkeys("\u2010\u2011", "-")
)
_PARTING_NOTHING = regex.compile(r"(?<![^\s,;])\u200b+|\u200b+(?![^\s\pM,;])|(?<=\u200b)\u200b+")


def clean(text: str) -> str:
    """`text` in NFC, with plain spaces, apostrophes and hyphens, and without invisible marks.

    A zero-width space stays where it may part two words. NFKC would be wrong here: it turns `ʰ` into `h`.
    """
    text = text.translate(_PLAIN)
    return unicodedata.normalize("NFC", _PARTING_NOTHING.sub("", text) if ZERO_WIDTH_SPACE in text else text)


def split_at_breaks(tokens: Iterable[str]) -> list[str]:
    """`tokens` parted at each zero-width space, for where no lexicon can tell which words are spelt with one."""
    return " ".join(tokens).replace(ZERO_WIDTH_SPACE, " ").split()
