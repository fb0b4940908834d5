"""Known letters to read in place of letters that the lexicon never had."""

import unicodedata
from collections.abc import Iterator, Mapping

from xlkaldi.g2p.letters import letters_of
from xlkaldi.phonology import Phone, distance


class StandIns:
    """`usual` has each known letter's commonest phones, with the commonest letter first."""

    def __init__(self, usual: Mapping[str, tuple[Phone, ...]]) -> None:
        self._usual = usual
        self._sounding = [letter for letter, phones in usual.items() if phones] or list(usual)
        self._found = {letter: letter for letter in usual}

    def respell(self, word: str) -> tuple[str, tuple[str, ...]]:
        """`word` as one or more known letters, and the characters of it that had to be replaced."""
        letters = letters_of(word)
        composed = dict.fromkeys(unicodedata.normalize("NFC", letters))
        unseen = tuple(character for character in composed if not self._knows(letters_of(character)))
        if not letters:
            return self._sounding[0], tuple(dict.fromkeys(word))
        return "".join(map(self._stand_in, letters)) or self._sounding[0], unseen

    def _knows(self, letters: str) -> bool:
        return all(letter in self._usual for letter in letters)

    def _stand_in(self, letter: str) -> str:
        if letter not in self._found:
            self._found[letter] = next(like for like in self._likes(letter) if self._knows(like))
        return self._found[letter]

    def _likes(self, letter: str) -> Iterator[str]:
        """Replacements, best first. The last is always known."""
        for form in (letter, unicodedata.normalize("NFKD", letter), *_namesakes(letter)):
            yield from map(letters_of, (form, form.lower(), form.upper(), form.casefold()))
        if not letter.isalnum() and unicodedata.category(letter) != "Mc":
            yield ""  # an accent or punctuation, which is no sound of its own
        if sounds_alike := self._sounding_like(Phone.parse(letter.lower())):
            yield sounds_alike
        # Unicode keeps a script's letters together, often in the order of their sounds.
        yield min(self._sounding, key=lambda known: abs(ord(known) - ord(letter)))

    def _sounding_like(self, phone: Phone) -> str | None:
        """The letter whose usual phone is nearest to `phone`, which is an unseen letter taken as IPA."""
        gaps = {
            letter: distance(phone.symbol, phones[0].symbol)
            for letter, phones in self._usual.items()
            if len(phones) == 1 and phones[0].is_ipa and phone.is_ipa
        }
        return min(gaps, key=gaps.__getitem__, default=None)


def _namesakes(letter: str) -> Iterator[str]:
    """Letters with plainer names in Unicode: b for ɓ, e for ɛ, σ for ς, and hiragana for katakana."""
    words = unicodedata.name(letter, "").split(" WITH ")[0].replace("KATAKANA", "HIRAGANA").split()
    kept = words.index("LETTER") + 1 if "LETTER" in words else len(words)
    for name in (words, words[:kept] + words[kept:][-1:]):
        try:
            yield unicodedata.lookup(" ".join(name))
        except KeyError:
            continue
