"""A lexicon's words cut into chunks of their own spelling, each with its phones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from xlkaldi.g2p.alignment import Sound, align
from xlkaldi.g2p.letters import letters_of, with_their_marks
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone

_Letter = tuple[str, Sound]


def align_letters(lexicon: Lexicon) -> dict[str, list[tuple[str, tuple[Phone, ...]]]]:
    """Each word's first pronunciation in chunks. Joined, the chunks give the word and its phones exactly.

    Every chunk has a phone: a silent letter joins the neighbour that it goes with most, which keeps digraphs whole.
    """
    clusters = {word: with_their_marks(word) for word in lexicon}
    entries = [("".join(map(_letters, clusters[word])), tuple(map(str, lexicon[word][0].phones))) for word in lexicon]
    words = [list(_gathered(*pair)) for pair in zip(clusters.values(), align(entries), strict=True)]
    company = _Company(words)
    chunks = {}
    for word, letters in zip(lexicon, words, strict=True):
        phones = iter(lexicon[word][0].phones)
        chunks[word] = [(text, tuple(islice(phones, len(sound)))) for text, sound in company.chunks(letters)]
    return chunks


def _letters(cluster: str) -> str:
    return letters_of(cluster) or cluster


def _gathered(clusters: Iterable[str], sounds: Iterable[Sound]) -> Iterator[_Letter]:
    remaining = iter(sounds)
    for cluster in clusters:
        yield cluster, tuple(chain.from_iterable(islice(remaining, len(_letters(cluster)))))


class _Company:
    """How closely letters, with their sounds, keep to their neighbours."""

    def __init__(self, words: Sequence[Sequence[_Letter]]) -> None:
        self._singles = Counter(chain.from_iterable(words))
        self._pairs = Counter(chain.from_iterable(map(pairwise, words)))

    def chunks(self, letters: Sequence[_Letter]) -> list[_Letter]:
        sounding = [index for index, (_, sound) in enumerate(letters) if sound]
        cuts = [
            min(range(left + 1, right + 1), key=lambda cut: self._bond(letters[cut - 1], letters[cut]))
            for left, right in pairwise(sounding)
        ]
        spans = [letters[start:end] for start, end in pairwise([0, *cuts, len(letters)])]
        return [("".join(text for text, _ in span), sum((sound for _, sound in span), ())) for span in spans]

    def _bond(self, left: _Letter, right: _Letter) -> float:
        if right[0].isdigit():  # a tone number ends its syllable
            return 1.0
        return self._pairs[left, right] / (self._singles[left] + self._singles[right])
