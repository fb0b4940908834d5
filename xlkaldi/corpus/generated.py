"""The mark that tells the recogniser's lines from a person's.

A generated annotation ends in a checksum of its words, such as `[auto:3fa94c]`. Annotations' texts and tiers' names are
all that ELAN, Praat and Transcriber each keep, also when one converts another's file.

Drafts outlive releases, so what is summed is fixed here, and owes nothing to the rules by which text is normalised.
"""

import hashlib
import unicodedata
from collections.abc import Iterator
from itertools import islice, product

import regex

from xlkaldi.text import Normalizer

LINE_TIER, WORD_TIER, PHONE_TIER = "auto", "xlkaldi-words", "xlkaldi-phones"

MARK = regex.compile(r"\[auto:([0-9a-f]*)\]")
# Find-and-replace reaches into marks too, and leaves such things as `auto 3FA94C` and `[áutoː3fá94k]`.
# Its group is the checksum, unless letters of the mark were replaced.
MARK_OR_REMAINS = regex.compile(
    r"(?|[\[({]? ?\bauto ?[\Wː]? ?([0-9a-f]{6})\b ?[\])}]?|\[auto:([^\s\[\]]{0,18})\]"
    r"|\[ ?([^\s\[\]:ː]{2,12} ?[:ː] ?(?=[^\s\]]{0,17}(?:[0-9]|[a-f]{3}))[^\s\[\]:]{3,18}) ?\])",
    regex.IGNORECASE,
)

_APOSTROPHES = "'‘’‛`´ʹʻʼʽʾʿꞋꞌ"
_NOTE = regex.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")
_NO_LETTER = rf"(?:[^\p{{L}}\p{{M}}\p{{N}}\s˥-˩]|[{_APOSTROPHES}\p{{Default_Ignorable_Code_Point}}])"
_PUNCTUATION = regex.compile(_NO_LETTER)
_INNER_PUNCTUATION = regex.compile(rf"(?<=\S)(?<!{_NO_LETTER}){_NO_LETTER}++(?=\S)")
_MOST_READINGS = 256


def marked(text: str) -> str:
    return f"{text} [auto:{_checksum(bare(text))}]"


def bare(text: str) -> str:
    """The words without notes, capitals, punctuation and apostrophes."""
    letters = _PUNCTUATION.sub("", _NOTE.sub(" ", unicodedata.normalize("NFD", text)))
    # By way of capitals, Turkish ı and İ come out as i, whichever language's rules gave them capitals.
    return " ".join(unicodedata.normalize("NFC", letters.upper().casefold().replace("i\u0307", "i")).split())


def readings(text: str) -> Iterator[str]:
    """The `bare` lines that `text` may be, since punctuation between two letters may part words or not."""
    parts = _INNER_PUNCTUATION.split(_NOTE.sub(" ", text))
    yield bare(" ".join(parts))
    for joints in islice(product(("", " "), repeat=len(parts) - 1), _MOST_READINGS if len(parts) < 100 else 1):
        yield bare("".join(joint + part for joint, part in zip(("", *joints), parts, strict=True)))
    yield bare(text.replace("[", " "))  # some write all speech in brackets
    yield bare(" ".join(Normalizer().words(text.split())))


def has_checksum(text: str, checksum: str) -> bool:
    """Whether `text` has the words that a mark was made for."""
    return any(_checksum(each) == checksum.lower() for form in (readings, _spellings) for each in form(text))


def human_text(annotation: str) -> str | None:
    """The annotation without marks, or None if it is as the recogniser left it: speech that nobody has transcribed."""
    # Merging annotations leaves several marks in one.
    parts = MARK.split(annotation)
    texts, checksums = parts[::2], parts[1::2]
    if not checksums:
        return annotation
    if not bare(texts[-1]) and any(map(has_checksum, texts, checksums)):
        return None
    return " ".join(" ".join(texts).split())


def is_timing_tier(name: str) -> bool:
    """Whether a tier holds the times of single words or phones that xlkaldi found. It is never a transcript."""
    return name.startswith((WORD_TIER, PHONE_TIER))


def _spellings(text: str) -> set[str]:
    """How the line may have been spelt at first. The marks of version 0.1.0 sum that, and not the `bare` words."""
    text = regex.sub(r"(?![\u200c\u200d])\p{Cf}", "", unicodedata.normalize("NFC", text))
    found = {regex.sub("[\u2010\u2011]", "-", regex.sub("[‘’‛]", "'", text)).strip()}
    found |= {_NOTE.sub(" ", each) for each in found}
    found |= {regex.sub(f"[{_APOSTROPHES}]", form, each) for each in found for form in "'ʼʻꞌ"}
    for added in r"(?!['-])\p{P}", r"(?<!\w)\p{P}|\p{P}(?!\w)", r"""[.,;!"«»“”…]|[?:](?!\w)""":
        found |= {regex.sub(added, " ", each).strip() for each in found}
    found |= {form for each in found for form in (each.lower(), each[:1].lower() + each[1:])}
    return {" ".join(each.split()) for each in found}


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]
