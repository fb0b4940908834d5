"""Two ways to make every history sum to one: by scaling, and by back-off weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.lm.ngrams import (
    ABSENT,
    LOG10_ZERO,
    Flags,
    Floats,
    NgramTable,
    all_symbol_ids,
    conditional,
    find_rows,
    log10,
    sum_by,
    unpack,
)

# Less probability than this is rounding in a sum.
NO_MASS = 1e-10


def rescaled(tables: Sequence[NgramTable], start: int) -> list[NgramTable]:
    """Divide the probabilities after each history by their sum. `start` is the id of `<s>`, which gets none."""
    unigrams = 10 ** tables[0].log10_probabilities
    unigrams[start] = 0
    totals = [np.array([max(unigrams.sum(), 10**LOG10_ZERO)])]  # for the histories of each length
    result = [replace(tables[0], log10_probabilities=log10(unigrams / totals[0]))]
    for length, table in enumerate(tables[1:], 1):
        listed, below = _listed_masses(tables[: length + 1])
        shorter_totals = _shorter_totals(tables, totals)
        room = shorter_totals - below
        backoffs = 10 ** tables[length - 1].log10_backoffs
        totals.append(listed + backoffs * np.where(room > NO_MASS * shorter_totals, room, 0))
        weighted = (listed > 0) & (room > NO_MASS * shorter_totals)
        result[-1] = replace(result[-1], log10_backoffs=_log10_ratio(backoffs * shorter_totals, totals[-1], weighted))
        probabilities = 10**table.log10_probabilities / totals[-1][unpack(table.keys)[0]]
        result.append(replace(table, log10_probabilities=log10(probabilities)))
    return result


def with_backoffs(tables: Sequence[NgramTable]) -> list[NgramTable]:
    """Keep the listed probabilities, and give what they leave to the other words. The unigrams must sum to one.

    Only a history that leaves no word to back off to has its probabilities scaled up.
    """
    result = [tables[0]]
    for table in tables[1:]:
        listed, below = _listed_masses([*result, table])
        has_room = 1 - below > NO_MASS
        backoffs = _log10_ratio(np.maximum(1 - listed, NO_MASS), 1 - below, has_room)
        result[-1] = replace(result[-1], log10_backoffs=backoffs)
        excess = np.where(has_room, 0, log10(listed))[unpack(table.keys)[0]]
        result.append(replace(table, log10_probabilities=table.log10_probabilities - excess))
    return result


def _listed_masses(tables: Sequence[NgramTable]) -> tuple[Floats, Floats]:
    """For each history of the last table: what its listed words have there, and after the next shorter history."""
    histories, count = unpack(tables[-1].keys)[0], len(tables[-2])
    below = conditional(tables, all_symbol_ids(tables, len(tables))[:, 1:])
    return sum_by(histories, 10 ** tables[-1].log10_probabilities, count), sum_by(histories, 10**below, count)


def _shorter_totals(tables: Sequence[NgramTable], totals: Sequence[Floats]) -> Floats:
    """For each history one longer than those in `totals`, the total of the longest listed history it backs off to."""
    histories = all_symbol_ids(tables, len(totals))
    found = np.full(len(histories), totals[0][0])
    for length in range(1, len(totals)):
        rows = find_rows(tables, histories[:, -length:])
        found[rows != ABSENT] = totals[length][rows[rows != ABSENT]]
    return found


def _log10_ratio(above: Floats, below: Floats, where: Flags) -> Floats:
    return log10(np.divide(above, below, out=np.ones(len(above)), where=where))
