"""Which phones each letter of a word stands for, by expectation-maximisation over a lexicon."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np

from xlkaldi.lexicon import Lexicon
from xlkaldi.lm.ngrams import pack, unpack
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean

Sound = tuple[str, ...]  # the phones of one letter: none, one or several
Entry = tuple[str, Sound]  # a word's letters and all its phones

LONGEST_ENTRY = 200
_ITERATIONS = 10
_USUAL_LONGEST_SOUND = 3
_BATCH = 2000
# Without a price on silence and on long sounds, a rare letter takes its neighbours' phones.
_SILENCE_WEIGHT, _EXTRA_PHONE_WEIGHT = 0.3, 0.1
# A letter that looks like its phone is the only clue in a tiny lexicon.
_LOOKALIKE_WEIGHT = 10.0
_FLOOR = 1e-30
# Breaks ties one way: of a doubled letter, the first is the one that sounds.
_LATENESS_COST = 1e-7

_Letter = tuple[str, Sound]


def letters_of(word: str) -> str:
    """Accents and the parts of a Hangul syllable count as letters, so that what is learned of one carries over."""
    return unicodedata.normalize("NFD", clean(word))


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def with_their_marks(text: str) -> list[str]:
    """`text` cut before each character that is not a combining mark."""
    clusters: list[str] = []
    for character in text:
        if clusters and is_mark(character):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def batches_by(shapes: Iterable[Hashable], size: int) -> Iterator[list[int]]:
    """The indices of equal `shapes`, at most `size` at a time. Such batches need no padding."""
    groups = defaultdict(list)
    for index, shape in enumerate(shapes):
        groups[shape].append(index)
    for indices in groups.values():
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def align(entries: Sequence[Entry]) -> list[list[Sound]]:
    """For each entry, the sound of each of its letters."""
    for letters, phones in entries:
        if max(len(letters), len(phones)) > LONGEST_ENTRY:
            problem = f"the entry for {letters[:30]!r} has over {LONGEST_ENTRY} letters or phones"
            raise InputError("lexicon", problem, "Give one word a line")
    if not entries:
        return []
    sound_ids: dict[Sound, int] = {(): 0}
    batches = list(batches_by(((len(letters), len(phones)) for letters, phones in entries), _BATCH))
    lattices = [_Lattices([entries[index] for index in batch], sound_ids) for batch in batches]
    keys = np.unique(np.concatenate([lattice.keys for lattice in lattices]))
    places = [np.searchsorted(keys, lattice.keys) for lattice in lattices]
    codes, sounds = unpack(keys)
    owners = np.unique(codes, return_inverse=True)[1]
    sizes = np.array([len(sound) for sound in sound_ids])[sounds]
    prior = np.where(sizes == 0, _SILENCE_WEIGHT, _EXTRA_PHONE_WEIGHT ** (sizes - 1.0))
    looks = np.array([ord(unicodedata.normalize("NFD", sound[0])[0]) if len(sound) == 1 else 0 for sound in sound_ids])
    weights = prior * np.where(looks[sounds] == codes, _LOOKALIKE_WEIGHT, 1)
    for _ in range(_ITERATIONS):
        counts = np.zeros(len(keys))
        for lattice, place in zip(lattices, places, strict=True):
            counts[place] += lattice.expected_counts(weights[place])
        weights = np.maximum(np.sqrt(prior) * counts / np.bincount(owners, counts)[owners], _FLOOR)
    aligned: list[list[Sound]] = [[] for _ in entries]
    for batch, lattice, place in zip(batches, lattices, places, strict=True):
        for index, cuts in zip(batch, lattice.best_cuts(weights[place]).tolist(), strict=True):
            aligned[index] = [entries[index][1][start:end] for start, end in pairwise(cuts)]
    return aligned


class _Lattices:
    """Every alignment of entries that have one shape.

    `arcs[letter, size, start, entry]` is the place in `keys` of that letter with `size` phones from `start`.
    """

    def __init__(self, entries: Sequence[Entry], sound_ids: dict[Sound, int]) -> None:
        length, count = map(len, entries[0])
        longest = min(count, max(_USUAL_LONGEST_SOUND, -(-count // length) + 1))
        sounds = np.zeros((longest + 1, count + 1, len(entries)), np.int64)
        for size in range(1, longest + 1):
            for start in range(count + 1 - size):
                cut = (phones[start : start + size] for _, phones in entries)
                sounds[size, start] = [sound_ids.setdefault(sound, len(sound_ids)) for sound in cut]
        codes = np.array([list(map(ord, letters)) for letters, _ in entries], np.int64).T
        self.keys, arcs = np.unique(pack(codes[:, None, None], sounds), return_inverse=True)
        self.arcs = arcs.reshape(length, *sounds.shape).astype(np.int32)

    def expected_counts(self, weights: np.ndarray) -> np.ndarray:
        length, sizes, nodes, count = self.arcs.shape
        arcs = weights[self.arcs]
        forward = np.zeros((length + 1, nodes, count))
        forward[0, 0] = 1
        for letter in range(length):
            for size in range(sizes):
                forward[letter + 1, size:] += (forward[letter] * arcs[letter, size])[: nodes - size]
            forward[letter + 1] /= forward[letter + 1].sum(0)
        backward = np.zeros((nodes + sizes, count))
        backward[nodes - 1] = 1
        onward = np.arange(sizes)[:, None] + np.arange(nodes)
        for letter in reversed(range(length)):
            arcs[letter] *= backward[onward]
            backward[:nodes] = arcs[letter].sum(0)
            backward /= backward.sum(0)
        arcs *= forward[:-1, None]
        arcs /= np.maximum(arcs.sum((1, 2), keepdims=True), np.finfo(float).tiny)
        return np.bincount(self.arcs.ravel(), arcs.ravel(), len(weights))

    def best_cuts(self, weights: np.ndarray) -> np.ndarray:
        """For each entry, how many phones come before each letter, and lastly how many there are."""
        length, sizes, nodes, count = self.arcs.shape
        arcs = np.log(weights)[self.arcs]
        best = np.full((nodes, count), -np.inf)
        best[0] = 0
        choices = []
        for letter in range(length):
            scores = np.full((sizes, nodes, count), -np.inf)
            for size in range(sizes):
                scores[size, size:] = (best + arcs[letter, size])[: nodes - size] - _LATENESS_COST * letter * size
            best = scores.max(0)
            choices.append(scores.argmax(0))
        cuts = np.full((length + 1, count), nodes - 1)
        for letter in reversed(range(length)):
            cuts[letter] = cuts[letter + 1] - choices[letter][cuts[letter + 1], np.arange(count)]
        return cuts.T


def can_be_aligned(word: str, phones: Sequence[Phone]) -> bool:
    """Whether the entry is short enough for `align_letters`."""
    return max(sum(len(_letters(cluster)) for cluster in with_their_marks(word)), len(phones)) <= LONGEST_ENTRY


def align_letters(lexicon: Lexicon) -> dict[str, list[tuple[str, tuple[Phone, ...]]]]:
    """Each word's first pronunciation in chunks. Joined, the chunks give the word and its phones exactly.

    Every chunk has a phone: a silent letter joins the neighbour that it goes with most, which keeps digraphs whole.
    """
    clusters = {word: with_their_marks(word) for word in lexicon}
    entries = [("".join(map(_letters, clusters[word])), tuple(map(str, lexicon[word][0].phones))) for word in lexicon]
    words = [list(_gathered(*pair)) for pair in zip(clusters.values(), align(entries), strict=True)]
    collocations = _LetterCollocations(words)
    chunks = {}
    for word, letters in zip(lexicon, words, strict=True):
        phones = iter(lexicon[word][0].phones)
        chunks[word] = [(text, tuple(islice(phones, len(sound)))) for text, sound in collocations.chunks(letters)]
    return chunks


def _letters(cluster: str) -> str:
    return letters_of(cluster) or cluster


def _gathered(clusters: Iterable[str], sounds: Iterable[Sound]) -> Iterator[_Letter]:
    remaining = iter(sounds)
    for cluster in clusters:
        yield cluster, tuple(chain.from_iterable(islice(remaining, len(_letters(cluster)))))


class _LetterCollocations:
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
