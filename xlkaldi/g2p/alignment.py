"""Which phones each letter stands for, by expectation-maximisation over all the ways to share them out."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from xlkaldi.g2p.letters import batches_by
from xlkaldi.lm.ngrams import pack, unpack
from xlkaldi.runtime.errors import InputError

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
