"""Tones that are written apart from their vowels, in the tokens of a transcription."""

import re
from collections.abc import Iterable, Sequence

from xlkaldi.phonology.chart import TONE_LETTERS
from xlkaldi.phonology.phone import Phone

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED = str.maketrans("0123456789₀₁₂₃₄₅₆₇₈₉", SUPERSCRIPTS * 2)
# A tone changed by sandhi follows the word's own: after a raised minus, or in letters with the stem on the left.
_CHANGED_LETTERS = "꜒꜓꜔꜕꜖"
SANDHI_MARKS = f"⁻⁽⁾{_CHANGED_LETTERS}"
# A lone plain digit is left out: X-SAMPA and practical alphabets write phones with them.
TONE = re.compile(f"[{TONE_LETTERS}][{TONE_LETTERS}ˀ]*|[{SUPERSCRIPTS}]{{1,4}}|[1-5]{{2,3}}")
_MARKS = TONE_LETTERS + SUPERSCRIPTS + SANDHI_MARKS
_ANY_MARK = re.compile(f"[{_MARKS}1-5]")
_PART = re.compile(f"[{_MARKS}][{_MARKS}ˀ]*|[1-5]{{2,3}}(?:[-⁻][1-5]{{1,3}})?")
_WITH_SANDHI = re.compile(f"([^{_MARKS}]+)([{_MARKS}]*[{SANDHI_MARKS}][{_MARKS}]*)")
_LEVELS = str.maketrans("HML", "˦˧˨")
_FINAL = re.compile(f"(.*?)_?((?<![A-Z])[HML]{{1,3}}|[0-9₀-₉{SUPERSCRIPTS}]{{1,3}}|[{TONE_LETTERS}]+)")


def with_whole_tones(tokens: Iterable[str]) -> list[str]:
    """Each run of tone marks as one token, the tone as it is spoken, after its vowel: ¹ ³ ⁻ ³ ⁵ becomes ³⁵."""
    if not _ANY_MARK.search("".join(tokens := list(tokens))):
        return tokens
    pieces = [piece for token in tokens for piece in _sandhi_apart(token)]
    runs: list[tuple[bool, str]] = []
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        in_run = bool(runs) and runs[-1][0]
        is_part = bool(_PART.fullmatch(piece) or (in_run and piece == "ˀ" and _PART.fullmatch(following)))
        if is_part and in_run and TONE.fullmatch(_spoken(runs[-1][1] + piece) or "˧"):
            piece = runs.pop()[1] + piece
        runs.append((is_part, piece))
    whole = [spoken for is_tone, text in runs if (spoken := _spoken(text) if is_tone else text)]
    is_before = bool(whole) and whole[0][0] in _MARKS and not TONE.fullmatch(whole[-1])
    return _moved_after_vowels(whole) if is_before else whole


def tones_follow_syllables(transcriptions: Sequence[Sequence[str]]) -> bool:
    """Whether a lexicon ends its syllables with tones, as in `m a n 3`, `m a n³⁵` or `m a H`.

    One entry can't tell: a digit or a capital may name a phone, and a nasal may have a tone of its own.
    """
    ends = [tokens for tokens in transcriptions if tokens and _FINAL.fullmatch(tokens[-1])]
    if 2 * len(ends) <= len(transcriptions):
        return False
    toned = sum(any(map(_is_nucleus, with_tones_apart(tokens))) and _starts_plainly(tokens[0]) for tokens in ends)
    on_vowels = sum(
        _is_nucleus(tokens[-2]) and bool(Phone.parse(tokens[-2]).tone) and not _FINAL.fullmatch(tokens[-1])
        for tokens in transcriptions
        if len(tokens) > 1
    )
    return 10 * toned > 9 * len(ends) and 10 * on_vowels < len(ends)


def with_tones_apart(tokens: Sequence[str]) -> list[str]:
    """For a lexicon whose tones follow syllables: each as a token that can only be a tone."""
    apart = []
    for token in tokens:
        found = _FINAL.fullmatch(token)
        if found and (not found[1] or Phone.parse(found[1]).is_ipa) and not Phone.parse(found[1] or "a").tone:
            apart += [found[1], found[2].translate(RAISED).translate(_LEVELS)]
        else:
            apart.append(token)
    return list(filter(None, apart))


def _sandhi_apart(token: str) -> Sequence[str]:
    return found.groups() if (found := _WITH_SANDHI.fullmatch(token)) else [token]


def _spoken(run: str) -> str:
    changed = "".join(mark for mark in run if mark in _CHANGED_LETTERS)
    last = re.split("[-⁻]", re.sub("[⁽⁾]", "", run))[-1]
    tone = changed.translate(str.maketrans(_CHANGED_LETTERS, TONE_LETTERS)) or last
    return tone.translate(RAISED) if "-" in run else tone


def _moved_after_vowels(tokens: list[str]) -> list[str]:
    moved, waiting = [], list[str]()
    for token in tokens:
        if TONE.fullmatch(token):
            waiting.append(token)
        else:
            moved.append(token)
            if _is_nucleus(token):
                moved, waiting = moved + waiting, []
    return moved + waiting


def _is_nucleus(token: str) -> bool:
    return any(segment.is_syllabic for segment in Phone.parse(token).features)


def _starts_plainly(token: str) -> bool:
    """Whether a word's first phone is no numbered name, such as p1 or 7."""
    return not _FINAL.fullmatch(token) or any(map(_is_nucleus, with_tones_apart([token])))
