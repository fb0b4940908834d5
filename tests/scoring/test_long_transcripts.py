import random
import signal

import pytest
from rapidfuzz.distance import Levenshtein

from xlkaldi import scoring
from xlkaldi.cli.score import score
from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring import edits
from xlkaldi.scoring.files import read_categories, read_scored


def test_the_band_gives_what_the_whole_table_gives(monkeypatch):
    chance = random.Random(0)
    for _ in range(1500):
        said, heard = (chance.choices("abcdefg"[: chance.randint(1, 7)], k=chance.randint(0, 14)) for _ in "12")
        monkeypatch.setattr(edits, "_MOST_CELLS_IN_ONE_CALL", 1000)
        expected = edits.edit_counts(said, heard)
        monkeypatch.setattr(edits, "_MOST_CELLS_IN_ONE_CALL", 0)
        assert edits.edit_counts(said, heard) == expected
        assert edits.edit_distance(said, heard) == Levenshtein.distance(said, heard)
        wrong = [(one, other) for one, other in edits.paired(said, heard) if one != other]
        deleted, inserted = (sum(pair[side] is None for pair in wrong) for side in (1, 0))
        assert (len(wrong) - deleted - inserted, deleted, inserted) == expected


def test_planted_errors_are_counted_at_the_limit():
    said = [f"{number:x}" for number in range(50_000)]
    heard = ["x", "y", *said[:9000], *said[9005:30_000], "p", "q", "r", *said[30_003:]]
    result = scoring.score({"u": said}, {"u": heard})
    assert (result.substitutions, result.deletions, result.insertions) == (3, 5, 2)


def test_one_word_more_is_refused(tmp_path):
    (path := tmp_path / "lines").write_text("u" + " a" * 50_001)
    with pytest.raises(InputError, match=r"lines:1: .* 50,000 words"):
        read_scored(path, [path])
    with pytest.raises(InputError, match="50,000 words"):
        scoring.score({"u": ["a"]}, {"u": ["a"] * 50_001})


def test_sigterm_needs_no_python_handler_while_scoring(tmp_path, monkeypatch):
    (path := tmp_path / "lines").write_text("u a")
    handlers = []
    monkeypatch.setattr("xlkaldi.score", lambda *_: handlers.append(signal.getsignal(signal.SIGTERM)))
    before = signal.signal(signal.SIGTERM, print)
    try:
        score(path, path)
        assert (handlers, signal.getsignal(signal.SIGTERM)) == ([signal.SIG_DFL], print)
    finally:
        signal.signal(signal.SIGTERM, before)


def test_categories_that_differ_only_in_typing_get_a_notice(tmp_path, caplog):
    (path := tmp_path / "kinds.csv").write_text("u,song\nv,Song.\nw,tale\n")
    assert list(read_categories(path, "utf-8", "uvw", {})) == ["Song.", "song", "tale"]
    assert len(caplog.messages) == 1 and "'Song.' and 'song'" in caplog.text
