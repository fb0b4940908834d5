"""Completing a lexicon."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone, distance
from xlkaldi.spelling.learned import Learned
from xlkaldi.spelling.orthography import Orthography
from xlkaldi.spelling.speller import Speller
from xlkaldi.text.garbage import is_garbage

FEWEST_ENTRIES = 30  # for G2P to learn from


@dataclass(frozen=True, eq=False)
class Guesser:
    """Pronounces what `lexicon` lacks: by `spelling` if given, else by G2P, else by the letters' likely sounds.

    `sample` has words of the language, which show its digraphs and accents.
    """

    lexicon: Lexicon
    sample: Sequence[str] = ()
    spelling: Speller | None = None
    seed: int = 0

    @cached_property
    def speller(self) -> Speller:
        if self.spelling:
            return self.spelling
        given = self.lexicon.without_guesses()
        orthography = Orthography(word for word in self.sample or self.lexicon if not is_garbage(word))
        return Learned(given, orthography, self.seed) if len(given) >= FEWEST_ENTRIES else orthography

    def completed(self, words: Iterable[str], phones: Sequence[Phone] = ()) -> Lexicon:
        """`lexicon` with a marked guess for each of `words` that it lacks and that can be said.

        Given `phones`, such as a trained model's, a guess has the nearest of them in place of any other.
        """
        missing = sorted(word for word in set(words) if word not in self.lexicon and not is_garbage(word))
        said = self.speller.say(missing) if missing else {}
        strangers = {phone for each in said.values() for phone in each}.difference(phones) if phones else ()
        nearest = {phone: nearest_phone(phone, phones) for phone in strangers}
        guesses = {
            word: [Pronunciation(tuple(nearest.get(phone, phone) for phone in each), guessed=True)]
            for word, each in said.items()
        }
        return Lexicon({**self.lexicon, **guesses}) if guesses else self.lexicon


def with_guesses(lexicon: Lexicon, corpus: Corpus, phones: Sequence[Phone], seed: int = 0) -> Lexicon:
    """`lexicon` with the words of `corpus` too, in the `phones` of a trained model."""
    words = [word for sentence in corpus.normalized(lexicon).sentences for word in sentence]
    return Guesser(lexicon, seed=seed).completed(words, phones)


def nearest_phone(phone: Phone, others: Sequence[Phone]) -> Phone:
    return min(others, key=lambda other: (distance(phone.symbol, other.symbol), other.tone != phone.tone))
