"""Pronunciations learned from a partial lexicon."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.g2p import G2P
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.spelling.orthography import LONGEST_WORD, Orthography
from xlkaldi.spelling.speller import Phones

# A port should not wait for G2P: the quick method learns, from no more entries than these.
_MOST_ENTRIES = 10_000


@dataclass(frozen=True, eq=False)
class Learned:
    """G2P, with `orthography` for the letters that `lexicon` lacks."""

    lexicon: Lexicon
    orthography: Orthography
    seed: int = 0

    @cached_property
    def _g2p(self) -> G2P:
        words = list(self.lexicon)
        chosen = np.random.default_rng(self.seed).permutation(len(words))[:_MOST_ENTRIES]
        log.info("Learning to pronounce new words from %d entries of the lexicon", len(chosen))
        return G2P.train(self.lexicon.restricted_to(words[n] for n in chosen), "quick", self.seed)

    def say(self, words: Collection[str]) -> dict[str, Phones]:
        seen = _letters("".join(self.lexicon))
        unseen = _letters("".join(words)) - seen
        spelt = self.orthography.say([word for word in words if _letters(word) & unseen])
        plain = [word for word in words if len(word) <= LONGEST_WORD and any(map(str.isalpha, word))]
        cut = re.compile(f"((?:[{re.escape(''.join(sorted(unseen)))}][\u0300-\u036f]*)+)" if unseen else "(?!)", re.I)
        # The odd pieces are the unseen letters.
        pieces = {word: [word] for word in plain if not _letters(word) & unseen}
        pieces |= {word: cut.split(unicodedata.normalize("NFD", word)) for word in spelt}
        known = sorted({piece for each in pieces.values() for piece in each[::2] if _letters(piece)})
        guesses = self._g2p.guess(known) if known else []
        said = {piece: guess.phones for piece, (guess,) in zip(known, guesses, strict=True)}
        has_tones = any(phone.tone for phone in self.lexicon.phones)
        for piece, phones in self.orthography.say({p for each in pieces.values() for p in each[1::2]}).items():
            said[piece] = phones if has_tones else tuple(Phone(phone.symbol) for phone in phones)
        joined = {
            word: tuple(phone for piece in each for phone in said.get(piece, ())) for word, each in pieces.items()
        }
        whole = [word for word, each in pieces.items() if joined[word] and all(piece in said for piece in each[1::2])]
        return spelt | {word: joined[word] for word in whole}

    def refusal(self, word: str) -> InputError:
        return self.orthography.refusal(word)


def _letters(text: str) -> set[str]:
    """Without accents, for which G2P has a better answer than the spelling."""
    return set(filter(str.isalnum, set(unicodedata.normalize("NFD", text.lower()))))
