"""The marks with which transcribers set aside what is foreign, unintelligible or not speech."""

from collections.abc import Callable, Collection, Sequence

import regex

UNKNOWN, NOISE, FRAGMENT = "<unk>", "[noise]", "[fragment]"

_UNCLEAR = r"unk|inaudible|unintelligible|unclear|foreign|x+|\?+"
_NO_WORDS = r"[\w-]*noise|laugh\w*|cough\w*|breath\w*|music|fragment"
EVENT_TAG = regex.compile(rf"<[\w/-]+>|\[({_UNCLEAR}|{_NO_WORDS})\]", regex.IGNORECASE)
_NO_WORD_TAG = regex.compile(rf"[<\[]({_NO_WORDS})[>\]]", regex.IGNORECASE)
_MARKED_WORD = regex.compile(
    r"""([("«“]*(xxx+|yyy|\?{3}|\(\?+\))|[^@]+@(s:)?[a-z]{1,3})[.,;!?)"»”]*""", regex.IGNORECASE
)
_STRETCH = regex.compile(r"<foreign\b[^<>]*>([^<]*)</foreign>|\(\(([^()]*)\)\)|<foreign\b[^<>]*/>", regex.IGNORECASE)
# XML's pairs of tags, and the angle brackets with which CHAT shows the words that a code applies to.
_AROUND_WORDS = regex.compile(r"<(\w++)[^<>]*>(?<words>[^<>]*)</\1\b[^<>]*>|<(?<words>[^<>]*)>(?= ?\[[^\w?])")

# Unicode's brackets, less those that Chinese and Japanese quote with. Its other opening marks are all quotes.
_OPEN, _CLOSE = (
    rf"[[\p{{{kind}}}{angle}]--[\p{{Quotation_Mark}}《》〈〉]]" for kind, angle in (("Ps", "<"), ("Pe", ">"))
)
_INSIDE = rf"[^{_OPEN}{_CLOSE}]"
# A less-than sign has a space or a digit after it.
_BRACKETED = regex.compile(
    rf"(?V1)(?!<[\s\d]){_OPEN}(?:{_INSIDE}++|{_OPEN}{_INSIDE}*+{_CLOSE})*+{_CLOSE}|(?<!\S)\*\pL[^*]*+(?<! )\*(?!\w)"
)
_LONE_BRACKET = regex.compile(r"[\[{]\pL\S*|(?<!\S)\pL++[\]}]")
MAY_HAVE_NOTES = regex.compile(r"[\p{Ps}<*\]}]")
# Brackets around a letter or two of a word, as in (be)cause and [T]he.
_LETTERS = r"[(\[](?<letters>(?:\p{LC}\pM*){1,2})[)\]]"
_WITHIN_WORD = regex.compile(rf"(?<=\p{{LC}}\pM*){_LETTERS}|{_LETTERS}(?=\p{{LC}})")
_PAUSES = frozenset({"sil", "silence", "sp", "pause", "p:"})
_TIMED_PAUSE = regex.compile(r"\d?\.\d")
_ASIDES = "(（*"


def is_garbage(word: str) -> bool:
    """Whether a normalised word is a mark."""
    return word.startswith(("<", "[")) and bool(EVENT_TAG.fullmatch(word))


def is_no_word(word: str) -> bool:
    """Whether a normalised word marks a noise or a fragment. The other marks stand for words that were said."""
    return word.startswith(("<", "[")) and bool(_NO_WORD_TAG.fullmatch(word))


def is_marked_word(token: str) -> bool:
    return bool(_MARKED_WORD.fullmatch(token))


def without_stretches(tokens: Sequence[str]) -> Sequence[str]:
    """`tokens` with the unknown word for each word in a marked stretch, and for an empty stretch."""
    line = " ".join(tokens)
    if "<" not in line and "((" not in line:
        return tokens
    return _STRETCH.sub(lambda found: f" {UNKNOWN} " * (len((found[1] or found[2] or "").split()) or 1), line).split()


def without_brackets(line: str) -> str:
    """`line` less all that is in brackets."""
    return _BRACKETED.sub(" ", line)


def without_notes(
    line: str, was_said: Callable[[str], bool], vocabulary: Collection[str], tell: Callable[[str, str], None]
) -> str:
    """`line` with a mark or nothing for each note. `was_said` judges what is in round brackets or between asterisks.

    `tell` gets the kind and the text of each change.
    """
    if vocabulary and all(token in vocabulary for token in line.split()):
        return line

    def unwrapped(found: regex.Match[str]) -> str:
        tell("tags removed", found[0])
        return f" {found['words']} "

    def mended(found: regex.Match[str]) -> str:
        if is_garbage(f"[{found['letters']}]"):
            return found[0]
        tell("brackets removed inside words", found[0])
        return found["letters"]

    def marked(found: regex.Match[str]) -> str:
        note, inside = found[0], found[0][1:-1].strip()
        if note == "</s>" or note in vocabulary or is_marked_word(note) or (is_garbage(note) and inside[0] != "/"):
            return f" {note} "
        if is_garbage(f"[{inside}]"):
            return f" [{inside}] "
        if note[0] in _ASIDES and not _TIMED_PAUSE.fullmatch(inside) and was_said(inside):
            return f"{note[0]}{_BRACKETED.sub(marked, inside)}{note[-1]}"
        tell("notes set aside", note)
        # CHAT's codes and glosses, such as [/] and [: went], take no time, and neither does a footnote's number.
        return f" {NOISE} " if inside[:1].isalpha() and inside.lower() not in _PAUSES else " "

    line = _AROUND_WORDS.sub(unwrapped, line)
    if lone := _LONE_BRACKET.search(without_brackets(line)):
        tell("read as words, since a bracket has no partner", lone[0])
    return _BRACKETED.sub(marked, _WITHIN_WORD.sub(mended, line))
