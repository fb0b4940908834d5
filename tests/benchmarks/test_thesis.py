import pytest

import xlkaldi as xk
from benchmarks import cells
from benchmarks.cells import Cell, Cells
from benchmarks.material import Material, read_language
from benchmarks.thesis.plan import MAIN_METHODS, methods_at
from benchmarks.thesis.report import Results, markdown
from benchmarks.thesis.sources import band_of, other_languages
from xlkaldi.transfer.methods import METHODS


def test_verdicts_follow_planted_errors():
    references = {str(n): list("abcdefghij") for n in range(20)}
    errors = {"target-only": [4, 4], "ts-ctm-augmented": [3, 3], "sce": [5, 5], "ts-ctm": [3, 5]}
    hypotheses = {
        Cell(method, 90): {key: words[counts[int(key) % 2] :] for key, words in references.items()}
        for method, counts in errors.items()
    }
    text = markdown([Results("toy", "", references, hypotheses)], "test", "test.svg")
    full, basic, sce, monophone = text.split("### ")[1:5]
    assert "| toy | 90 | -10.0 (-10.0 to -10.0) | 25.0% | 28.3% | gain reproduces |" in full
    assert "no significant difference in 1 of 1" in basic
    assert "reversed in 1 of 1" in sce
    assert "Not measured" in monophone
    assert "| 90 | `ts-ctm-augmented` | 30.0 (30.0 to 30.0) | 30.9 | -10.0 (-10.0 to -10.0) |  | -20.0 (" in text


def test_the_plan():
    assert set(methods_at(15)) == {"target-only", *METHODS}
    assert set(methods_at(45)) == set(MAIN_METHODS)
    assert methods_at(90, ["mllr", "target-only"]) == ["target-only", "mllr"]
    assert methods_at(0, ["target-only", "sce"]) == ["sce"]


def test_the_target_language_is_left_out_under_any_of_its_names(toy, toy_source_languages):
    languages = [(each.corpus(), each.lexicon) for each in (toy, *toy_source_languages)]
    for aliases, expected in ([], ["north", "south"]), (["x=North", "target=x"], ["south"]):
        assert [corpus.language for corpus, _ in other_languages(toy.corpus(), languages, aliases)] == expected
    with pytest.raises(xk.XlkaldiError, match="every source corpus"):
        other_languages(toy.corpus(), languages, ["target=north=south"])


def test_either_side_can_narrow_the_band(toy, make_toy):
    wide, narrow = toy.corpus(), make_toy("narrow", utterances=10, speakers=1, seed=5, rate=8000).corpus()
    pairs = (wide, wide), (wide, narrow), (narrow, wide)
    assert [band_of(target, [(source, None)]) for target, source in pairs] == ["wide", "telephone", "telephone"]


def test_a_failed_method_does_not_stop_the_next(toy, toy_recognizer, tmp_path, monkeypatch):
    def port_each(corpus, lexicon, methods, **options):
        for method in methods:
            if method == "pdts":
                raise xk.XlkaldiError("planted")
            yield method, toy_recognizer

    monkeypatch.setattr(cells, "port_each", port_each)
    store, target = Cells(tmp_path, "dev"), Material(*read_language(toy.folder))
    assert store.fill(target, None, 1, ["sce", "pdts", "ts-ctm"]) == ["error: target, pdts at 1 min: planted"]
    assert set(store.hypotheses()) == {Cell("sce", 1), Cell("ts-ctm", 1)}
