"""Seeded splits of a corpus, measured in minutes."""

import random
from collections.abc import Callable, Iterable, Sequence

from local.table_form import SUBSET_MINUTES, Row


def hold_out(
    rows: Sequence[Row], minutes: float, seed: int, sentences: Callable[[Row], Iterable[str]] = lambda row: [row.text]
) -> tuple[list[Row], list[Row]]:
    """Up to `minutes` of the rows, and the rest, with no sentence on both sides."""
    groups = _groups_sharing_sentences(rows, sentences)
    random.Random(seed).shuffle(groups)
    held: list[Row] = []
    rest: list[Row] = []
    room = 60 * minutes
    for group in groups:
        seconds = sum(row.seconds for row in group)
        # One large family of similar sentences would make the held-out set unlike the corpus.
        if seconds <= min(room, 60 * minutes / 4):
            held += group
            room -= seconds
        else:
            rest += group
    return held, rest


def training_splits(rows: Sequence[Row], seed: int, minutes: Sequence[int] = SUBSET_MINUTES) -> dict[str, list[Row]]:
    """`train`, and `train5`, `train15` and so on while there is speech for them, each part of the next."""
    shuffled = random.Random(seed).sample(sorted(rows, key=lambda row: row.id), len(rows))
    splits = {"train": shuffled}
    sizes = sorted(minutes)
    seconds = 0.0
    for count, row in enumerate(shuffled, 1):
        seconds += row.seconds
        if sizes and seconds >= 60 * sizes[0]:
            splits[f"train{sizes.pop(0)}"] = shuffled[:count]
    return splits


def _groups_sharing_sentences(rows: Sequence[Row], sentences: Callable[[Row], Iterable[str]]) -> list[list[Row]]:
    rows_with: dict[str, list[Row]] = {}
    for row in rows:
        for sentence in sentences(row):
            rows_with.setdefault(sentence, []).append(row)
    groups = []
    placed: set[Row] = set()
    for first in sorted(rows, key=lambda row: row.id):
        group, waiting = [], [first]
        while waiting:
            if (row := waiting.pop()) not in placed:
                placed.add(row)
                group.append(row)
                waiting += [other for sentence in sentences(row) for other in rows_with.pop(sentence, [])]
        if group:
            groups.append(group)
    return groups
