import pytest

import xlkaldi as xk
from benchmarks.scale import measure


def test_the_copies_are_distinct_and_add_up_to_the_hours_asked_for(toy_source_languages, tmp_path):
    corpus = toy_source_languages[0].corpus("dev")
    row = measure([corpus], 2.5 * corpus.seconds / 3600, "mfcc", tmp_path, tmp_path / "source")
    copies = xk.Corpus.read(tmp_path / "corpora" / corpus.language)
    assert copies.seconds == pytest.approx(2.5 * corpus.seconds, rel=0.2)
    assert len({each.audio.fingerprint() for each in copies}) == len(copies)
    assert len({each.speaker for each in copies}) > 2 * len({each.speaker for each in corpus})
    assert sum(xk.Source.read(tmp_path / "source").phone_seconds.values()) == pytest.approx(copies.seconds, rel=0.05)
    assert float(row[4]) > 0.03
