"""Syllables, by sonority and maximum onset."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from xlkaldi.phonology.features import describe
from xlkaldi.phonology.ipa import Segment
from xlkaldi.phonology.phone import Phone

OBSTRUENT, NASAL, LIQUID, GLIDE, NUCLEUS = range(1, 6)
LEAST_RISE = 2  # in sonority, from one consonant of an onset to the next
LOAN_SHARE = 0.002  # an onset that breaks that rule in so few words is a loan's, if a coda can take its start

Cluster = tuple[str, ...]
Clusters = Iterable[str | Sequence[str | Phone]]  # each "p l", or its phones


@lru_cache(maxsize=4096)
def sonority(symbol: str) -> int:
    """Vowels, diphthongs and syllabic consonants are nuclei. A symbol that is not IPA counts as an obstruent."""
    ranks = [_rank(segment) for segment in describe(symbol)]
    return NUCLEUS if NUCLEUS in ranks else min(ranks, default=OBSTRUENT)


def nuclei(symbols: Iterable[str]) -> list[int]:
    """Their places."""
    return [n for n, symbol in enumerate(symbols) if sonority(symbol) == NUCLEUS]


@dataclass(frozen=True)
class Syllabifier:
    """Each nucleus makes a syllable, and takes the longest legal onset that leaves a legal coda."""

    onsets: frozenset[Cluster]
    codas: frozenset[Cluster]

    @classmethod
    def learn(
        cls, pronunciations: Iterable[Sequence[Phone]], onsets: Clusters | None = None, codas: Clusters | None = None
    ) -> "Syllabifier":
        """Unless they are given, codas are the clusters that end words, and onsets those that begin them.

        Any one consonant is then an onset too, and so is any onset with a glide after it.
        """
        words = {tuple(phone.symbol for phone in phones) for phones in pronunciations}
        edges = [(word[: peaks[0]], word[peaks[-1] + 1 :]) for word in words if (peaks := nuclei(word))]
        consonants = {symbol for word in words for symbol in word if sonority(symbol) < NUCLEUS}
        initial = Counter(first for first, _ in edges)
        closing = {last for _, last in edges} if codas is None else _parsed(codas)
        rare = {each for each, count in initial.items() if count <= LOAN_SHARE * len(words) and not _rises(each)}
        seen = initial.keys() - {each for each in rare if each[:1] in closing}
        seen |= {(symbol,) for symbol in consonants}
        glides = [symbol for symbol in consonants if sonority(symbol) == GLIDE]
        seen |= {(*each, glide) for each in seen for glide in glides if each and sonority(each[-1]) < GLIDE}
        return cls(frozenset(seen if onsets is None else _parsed(onsets)) | {()}, frozenset(closing) | {()})

    def split(self, phones: Sequence[Phone]) -> list[tuple[Phone, ...]]:
        """One word's syllables. A word with no nucleus is one syllable."""
        symbols = tuple(phone.symbol for phone in phones)
        cuts = [a + 1 + self._coda_length(symbols[a + 1 : b]) for a, b in pairwise(nuclei(symbols))]
        return [tuple(phones[a:b]) for a, b in pairwise([0, *cuts, len(phones)]) if a < b]

    def _coda_length(self, between: Cluster) -> int:
        """Where no cut is wholly legal, sonority decides."""

        def faults(cut: int) -> tuple[bool, int, int]:
            coda, onset = between[:cut], between[cut:]
            strange = onset not in self.onsets
            return strange and not _rises(onset), strange + (coda not in self.codas), cut

        return min(range(len(between) + 1), key=faults)


def _rank(segment: Segment) -> int:
    if segment.is_syllabic:
        return NUCLEUS
    if segment.is_vowel or (segment.manner == "approximant" and not segment.traits & {"lateral", "rhotic"}):
        return GLIDE
    return NASAL if segment.manner == "nasal" else LIQUID if segment.is_sonorant else OBSTRUENT


def _rises(onset: Cluster) -> bool:
    return all(sonority(b) - sonority(a) >= LEAST_RISE for a, b in pairwise(onset))


def _parsed(clusters: Clusters) -> set[Cluster]:
    return {
        tuple(Phone.parse(str(phone)).symbol for phone in (each.split() if isinstance(each, str) else each))
        for each in clusters
    }
