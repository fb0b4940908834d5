"""From a word's transcription, with or without spaces, to its phones."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from xlkaldi.phonology.chart import DIACRITICS, LETTERS, ONSETS, TONE_LETTERS
from xlkaldi.phonology.phone import Phone
from xlkaldi.phonology.spelling import PROSODY, SILENCE_NAMES, TIE_BARS, decompose, is_combining, join_tones
from xlkaldi.phonology.tones import RAISED, SANDHI_MARKS, TONE, with_whole_tones

_MARK = f"[\u0300-\u035b\u035d-\u0360\u0362-\u036f\u1dc0-\u1dff{''.join(DIACRITICS)}]"
_VOWEL = f"[{''.join(letter for letter, segment in LETTERS.items() if segment.is_vowel)}]"
_AFFRICATE = f"t\u032a?[sʃɕʂɬ]|d\u032a?[zʒʑʐɮ]|t\u0320ʃ|d\u0320ʒ|ʈʂ|ɖʐ|pf|bv|[kɡŋqɢɴ][{TIE_BARS}]?[ʘǀǁǃǂ]"
_TONE = f"[{TONE_LETTERS}][{TONE_LETTERS}ˀ]*|[0-9]+"
# ⁿ between two letters starts the second: prenasalisation is far more common than nasal release.
_MARKS = f"(?:(?!ⁿ[^{PROSODY}]){_MARK})*"
_OFFGLIDE = f"{_VOWEL}(?={_MARK}*\u032f){_MARKS}"
_UNSPACED_PHONE = re.compile(
    f"{_TONE}|[{PROSODY}]"
    f"|[{''.join(ONSETS)}]?(?:{_VOWEL}{_MARKS}(?:{_OFFGLIDE})*|(?:{_AFFRICATE}|.){_MARKS})(?:[{TIE_BARS}].{_MARKS})*"
)
_LONGEST_PHONE = 4


def split_unspaced(text: str) -> list[str]:
    """The tokens of IPA written without spaces, for `parse_tokens`.

    Affricates, tied letters and a vowel with its non-syllabic offglide stay together; other letters stand alone.
    """
    # An apostrophe that follows no obstruent marks stress, not an ejective.
    characters = re.sub("(?<![ptʈckqfθsʃʂɕxχɬʷʲ])ʼ", "ˈ", decompose(text))
    characters = re.sub("(?<=[0-9])-(?=[0-9])", "⁻", characters)
    return [token.translate(RAISED) for token in _UNSPACED_PHONE.findall(characters) if token != "-"]


@lru_cache(maxsize=4096)
def spans_phones(token: str) -> bool:
    """Whether `token` is IPA that cannot be one phone: it is too long, or has a consonant before a vowel."""
    characters = decompose(token)
    others = set(characters).difference(LETTERS, DIACRITICS, ONSETS, PROSODY, TONE_LETTERS, SANDHI_MARKS, "0123456789-")
    if token in SILENCE_NAMES or not all(map(is_combining, others)):
        return False
    letters = [character for character in characters if character in LETTERS]
    return len(letters) > _LONGEST_PHONE or any(
        LETTERS[second].is_vowel and not LETTERS[first].is_vowel and first not in "jwɥ"
        for first, second in pairwise(letters)
    )


def parse_tokens(tokens: Iterable[str]) -> tuple[Phone, ...]:
    """The phones of one word. A tone on its own joins the last syllable's nucleus; a diacritic, the last phone."""
    phones: list[Phone] = []
    for token in with_whole_tones(tokens):
        if not token.strip(PROSODY + TIE_BARS + "#"):
            continue
        if TONE.fullmatch(token) and (nucleus := _last_nucleus(phones)) is not None:
            phones[nucleus] = Phone.parse(phones[nucleus].symbol + join_tones(phones[nucleus].tone, decompose(token)))
        elif all(is_combining(mark) or mark in DIACRITICS for mark in token):
            if phones and (marked := Phone.parse(phones[-1].symbol + token + phones[-1].tone)).is_ipa:
                phones[-1] = marked
            elif not all(map(is_combining, token)):
                phones.append(Phone.parse(token))
        else:
            phones.append(Phone.parse(token))
    return tuple(phones)


def _last_nucleus(phones: list[Phone]) -> int | None:
    """Where a tone belongs: on the last vowel that has none, or else on a sonorant such as a bare nasal."""
    sonorant = None
    for index, phone in reversed(list(enumerate(phones))):
        if phone.tone and sonorant is not None:
            break
        if any(segment.is_syllabic for segment in phone.features):
            return index
        if sonorant is None and any(segment.is_sonorant for segment in phone.features):
            sonorant = index
    return sonorant
