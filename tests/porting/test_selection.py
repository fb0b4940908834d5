from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.features.speech import Speech
from xlkaldi.porting.selection import winner
from xlkaldi.runtime.errors import InputError

REFERENCES = {f"u{n}": ["a", "b", "c"] for n in range(100)}
NEED_FRAMES = ["pool", "pool-map", "pool-mce", "augment", "ts-ctm-removal", "ts-ctm-augmented"]


def wrong_in(numbers):
    return {f"u{n}": ["a", "b", "x" if n in numbers else "c"] for n in range(100)}


@pytest.mark.parametrize(
    ("rivals", "expected"),
    [
        ({}, "preferred"),
        ({"same": range(40)}, "preferred"),
        ({"worse": range(80)}, "preferred"),
        ({"two fewer": range(38)}, "preferred"),
        ({"eight fewer, but others": range(60, 92)}, "preferred"),
        ({"eight fewer": range(32)}, "eight fewer"),
        ({"better": range(30), "best": range(10), "good": range(20)}, "best"),
    ],
)
def test_only_a_significant_win_displaces_the_preferred_method(rivals, expected):
    hypotheses = {name: wrong_in(numbers) for name, numbers in ({"preferred": range(40)} | rivals).items()}
    assert winner(REFERENCES, hypotheses) == expected


@pytest.mark.parametrize(
    ("method", "features", "message"),
    [
        *((name, "mfcc", "keeps none") for name in NEED_FRAMES),
        ("pdts", "plp", "other features"),
        ("x", "mfcc", "no method"),
    ],
)
def test_a_method_that_cannot_run_is_refused_before_any_features(toy, method, features, message, monkeypatch):
    monkeypatch.setattr(Speech, "gather", lambda *_: pytest.fail("features were computed"))
    with pytest.raises(InputError, match=message):
        next(
            xk.port_each(
                toy.corpus("dev"), toy.lexicon, ["bootstrap", method], dev=toy.corpus("test"), features=features
            )
        )


@pytest.mark.parametrize("porting", [True, False], ids=["port", "train"])
def test_a_network_is_saved_loaded_and_kept_by_adaptation(porting, toy, toy_source, tmp_path, word_error_rate):
    corpus, test = toy.corpus("train"), toy.corpus("test")
    little = corpus.subset(each.id for each in corpus.utterances[::2])
    options = {"dev": toy.corpus("dev"), "features": "mfcc", "network": True}
    if porting:
        made = xk.port(little, toy.lexicon, source=toy_source, method="pdts", **options)
    else:
        made = xk.train(little, toy.lexicon, **options)
    made.save(tmp_path / "made")
    loaded = xk.Recognizer.load(tmp_path / "made")
    assert loaded.transcribe_corpus(test) == made.transcribe_corpus(test)
    xk.adapt_recognizer(loaded, toy.corpus("dev"), dev=test).save(tmp_path / "adapted")
    adapted = xk.Recognizer.load(tmp_path / "adapted")
    assert (tmp_path / "adapted/nnet.bin").read_bytes() == (tmp_path / "made/nnet.bin").read_bytes()
    assert not np.allclose(adapted.acoustic_model.mixtures.means, loaded.acoustic_model.mixtures.means)
    assert word_error_rate(adapted, test) < 15


def test_target_only_with_a_source_is_refused_before_another_method_trains(toy):
    with pytest.raises(InputError, match="borrows from no source"):
        next(xk.port_each(toy.corpus(), toy.lexicon, ["sce", "target-only"], features="mfcc", languages=["es"]))


def test_pytorch_is_installed_before_any_features_are_computed(toy, monkeypatch):
    def fail():
        raise xk.XlkaldiError("no download")

    monkeypatch.setattr("xlkaldi.porting.selection.own_pytorch", lambda: None)
    monkeypatch.setattr("xlkaldi.porting.selection.PYTORCH", SimpleNamespace(install=fail))
    monkeypatch.setattr(Speech, "gather", lambda *_, **__: pytest.fail("features were computed"))
    with pytest.raises(xk.XlkaldiError, match="no download"):
        xk.train(toy.corpus(), toy.lexicon, features="mfcc", network=True)


def test_a_dev_of_nothing_but_notes_is_refused(toy):
    dev = toy.corpus("dev")
    notes = xk.Corpus([replace(each, words=("[laughs]",)) for each in dev], "toy", dev.origin)
    with pytest.raises(InputError, match="no words to count errors on"):
        xk.train(toy.corpus("train"), toy.lexicon, dev=notes, features="mfcc")
