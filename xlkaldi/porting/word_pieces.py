"""An open vocabulary: known words, and pieces of words from which to spell those that were never seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from xlkaldi import lm
from xlkaldi.acoustic.hmm.lang import CONTINUES, continues
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.g2p.letter_alignment import align_letters, can_be_aligned
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.lm.ngrams import all_symbol_ids
from xlkaldi.phonology import Phone

ORDER, MOST_NGRAMS = 5, 50_000
MOST_MERGES, FEWEST_USES = 2000, 40
RAREST_SOUND = 0.2  # of a piece's commonest
LEAST_WORD_WEIGHT, MOST_WORD_WEIGHT = 0.1, 0.9

Piece = tuple[str, tuple[Phone, ...]]


def open_grammar(
    sentences: Sequence[Sequence[str]], lexicon: Lexicon, of_words: lm.LanguageModel, new_share: float
) -> Grammar:
    """The model `of_words`, mixed with one of pieces. The more new words there are, the more the pieces count."""
    of_pieces = piece_grammar(sentences, lexicon)
    assert isinstance(of_pieces.main, lm.LanguageModel)
    # Without <unk>, neither model gives any probability to the other's tokens.
    parts = [each.restricted_to(each.vocabulary) for each in (of_pieces.main, of_words.restricted_to(lexicon))]
    weight = min(max(1 - 2 * new_share, LEAST_WORD_WEIGHT), MOST_WORD_WEIGHT)
    mixed = lm.mix(parts, weights=[1 - weight, weight])
    # The mixture charges each piece for choosing pieces, but a word should pay only once, at its first.
    refunds = -np.log10(1 - weight) * np.array(list(map(continues, mixed.symbols)))
    tables = [
        replace(
            table, log10_probabilities=table.log10_probabilities + refunds[all_symbol_ids(mixed.tables, order)[:, -1]]
        )
        for order, table in enumerate(mixed.tables, 1)
    ]
    return replace(of_pieces, main=lm.LanguageModel(mixed.symbols, tables))


def piece_grammar(sentences: Sequence[Sequence[str]], lexicon: Lexicon) -> Grammar:
    """An n-gram model of the pieces of `sentences`, and of each other word of `lexicon` once."""
    lexicon = lexicon.restricted_to(word for word in lexicon if can_be_aligned(word, lexicon[word][0].phones))
    counts = Counter(word for sentence in sentences for word in sentence if word in lexicon)
    letters = align_letters(lexicon)
    cut = merged_pieces(letters, counts)
    tokens = {word: [CONTINUES * bool(n) + text for n, (text, _) in enumerate(pieces)] for word, pieces in cut.items()}
    texts = [[token for word in sentence for token in tokens.get(word, [lm.UNKNOWN_WORD])] for sentence in sentences]
    pieces = _said([*letters.values(), *cut.values()])
    model = lm.train([*texts, *(tokens[word] for word in lexicon if word not in counts)], ORDER, pieces)
    return Grammar(lm.prune(model, size=max(MOST_NGRAMS, len(model.symbols))), pieces=pieces)


def merged_pieces(words: Mapping[str, Sequence[Piece]], counts: Mapping[str, int]) -> dict[str, list[Piece]]:
    """Byte-pair encoding: the commonest pair of neighbours becomes one piece, for as long as it is common."""
    cut = {word: list(pieces) for word, pieces in words.items()}
    uses, holders = Counter[tuple[Piece, Piece]](), defaultdict[tuple[Piece, Piece], set[str]](set)

    def count(word: str, sign: int) -> None:
        for pair in pairwise(cut[word]):
            uses[pair] += sign * counts.get(word, 0)
            holders[pair].add(word)

    for word in cut:
        count(word, 1)
    for _ in range(MOST_MERGES):
        best = max(uses, key=uses.__getitem__, default=None)
        if best is None or uses[best] < FEWEST_USES:
            break
        for word in sorted(holders.pop(best)):
            count(word, -1)
            cut[word] = _with_pair_joined(cut[word], best)
            count(word, 1)
    return cut


def _with_pair_joined(pieces: Sequence[Piece], pair: tuple[Piece, Piece]) -> list[Piece]:
    result: list[Piece] = []
    for piece in pieces:
        if result and (result[-1], piece) == pair:
            result[-1] = (pair[0][0] + piece[0], pair[0][1] + piece[1])
        else:
            result.append(piece)
    return result


def _said(words: Iterable[Sequence[Piece]]) -> Lexicon:
    """Each piece's usual sounds, both to start a word and to continue one."""
    counts = defaultdict[str, Counter[tuple[Phone, ...]]](Counter)
    for pieces in words:
        for text, phones in pieces:
            counts[text][phones] += 1
    entries = {}
    for text, sounds in counts.items():
        shares = {phones: count / max(sounds.values()) for phones, count in sounds.items()}
        usual = [Pronunciation(phones, share) for phones, share in shares.items() if share >= RAREST_SOUND]
        entries[text] = entries[CONTINUES + text] = usual
    return Lexicon(entries)
