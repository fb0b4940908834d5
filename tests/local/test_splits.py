from pathlib import Path

from local.splits import hold_out, training_splits
from local.table_form import Row


def rows_of(texts, seconds):
    return [Row(f"u{number:03}", "s", Path("a.wav"), seconds, text) for number, text in enumerate(texts)]


def test_held_out_rows_share_no_sentence_even_through_a_chain():
    rows = rows_of([text for n in range(20) for text in (f"a{n}", f"a{n} b{n}", f"b{n}")], 5)
    held, rest = hold_out(rows, 1, 0, lambda row: row.text.split())
    assert (len(held), len(rest)) == (12, 48)
    assert not {word for row in held for word in row.text.split()} & {word for row in rest for word in row.text.split()}


def test_the_seed_and_not_the_order_fixes_the_splits():
    rows = rows_of(map(str, range(100)), 10)
    assert hold_out(rows, 2, 0) == hold_out(rows[::-1], 2, 0) != hold_out(rows, 2, 1)
    assert training_splits(rows, 0) == training_splits(rows[::-1], 0) != training_splits(rows, 1)


def test_training_splits_are_nested():
    splits = training_splits(rows_of(map(str, range(100)), 10), 0)
    assert {name: len(rows) for name, rows in splits.items()} == {"train5": 30, "train15": 90, "train": 100}
    assert set(splits["train5"]) < set(splits["train15"])
