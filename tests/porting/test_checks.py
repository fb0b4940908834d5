"""Bad input gets one clear error before any features are computed."""

from dataclasses import replace

import pytest

import xlkaldi as xk
from xlkaldi.corpus import Audio
from xlkaldi.porting import checks
from xlkaldi.runtime.cache import feature_folder
from xlkaldi.runtime.errors import InputError


def each_with(corpus, **changes):
    return xk.Corpus([replace(each, **changes) for each in corpus], corpus.language, corpus.origin)


MISTAKES = {
    "no utterance has a transcript": lambda corpus: {"corpus": each_with(corpus, words=None)},
    "not in the lexicon: zebra": lambda corpus: {"corpus": each_with(corpus, words=("zebra",))},
    "no usable audio": lambda corpus: {"corpus": each_with(corpus, audio=Audio(corpus.folder / "gone.wav"))},
    "s of transcribed speech": lambda corpus: {"corpus": corpus.subset([corpus.utterances[0].id])},
    "dev is the training speech": lambda corpus: {"dev": corpus},
    "none of its words is in the lexicon": lambda _: {"lm": xk.lm.train([("zebra",)])},
    "no front end called 'lpc'": lambda _: {"features": "lpc"},
    "no band called 'brass'": lambda _: {"band": "brass"},
    "no method called 'magic'": lambda _: {"method": "magic"},
    "of other features": lambda _: {"method": "sce", "features": "plp"},
}


@pytest.mark.parametrize("message", MISTAKES)
def test_port_refuses(toy, toy_source, empty_cache, message):
    arguments = {"corpus": toy.corpus(), "lexicon": toy.lexicon, "source": toy_source, "features": "mfcc"}
    with pytest.raises(InputError, match=message):
        xk.port(**arguments | MISTAKES[message](toy.corpus()))
    assert not feature_folder().exists()


def test_a_source_is_not_built_over_the_users_files(toy, tmp_path, empty_cache):
    (tmp_path / "thesis").touch()
    with pytest.raises(InputError, match="not an xlkaldi source"):
        xk.build_source([(toy.corpus(), toy.lexicon)], tmp_path, features="mfcc")
    assert not feature_folder().exists()


def test_a_language_model_takes_the_lexicons_capitals(lexicon_of, caplog):
    lm = checks.spelt_as(xk.lm.train([("MA", "ta", "zebra")]), lexicon_of("ma\tm a", "ta\tt a"))
    assert {"ma", "ta"} <= set(lm.vocabulary)
    assert "zebra" in caplog.text
