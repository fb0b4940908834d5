"""The source here is the target language itself in other voices, so the right map is known."""

import numpy as np
import pytest

import xlkaldi as xk
from benchmarks.map_controls import renamed, shuffled_symbols
from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.features.extraction import extract
from xlkaldi.lexicon import Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.methods import all_methods
from xlkaldi.transfer.phone_map import StandIn

FROM_SPEECH = sorted(set(all_methods()) - {"knowledge"})


@pytest.fixture(scope="module")
def language(make_toy):
    return make_toy("same", utterances=120, speakers=4, seed=7)


@pytest.fixture(scope="module")
def halves(language):
    corpus = language.corpus()
    first = set(corpus.speakers[:2])
    return [corpus.subset(each.id for each in corpus if (each.speaker in first) == side) for side in (True, False)]


@pytest.fixture(scope="module")
def source(language, halves, tmp_path_factory):
    return xk.build_source([(halves[1], language.lexicon)], tmp_path_factory.mktemp("source"), features="mfcc")


@pytest.fixture(scope="module", params=["IPA", "numbers", "misleading letters"])
def case(request, language, halves, source):
    symbols, shuffled = shuffled_symbols(language.lexicon)
    names = {"IPA": symbols, "numbers": map(str, range(1, len(symbols) + 1)), "misleading letters": shuffled}
    name_of = dict(zip(symbols, names[request.param], strict=True))
    with open_workspace(2) as workspace:
        speech = extract(halves[0], source.model.space.front_end, workspace)
        evidence = Evidence(Stages.plan(speech, renamed(language.lexicon, name_of)), source, speech)
        assert evidence.names_mean_sounds == (request.param == "IPA")
        yield evidence, name_of


@pytest.mark.parametrize("method", FROM_SPEECH)
def test_every_method_finds_the_phones_again(case, method):
    evidence, name_of = case
    found = all_methods()[method](evidence)
    # The middle stand-in, for the maps that give several.
    right = [found.stand_ins[name][len(found.stand_ins[name]) // 2].phone == symbol for symbol, name in name_of.items()]
    assert np.mean(right) >= 0.8


def test_speech_overrules_a_wrong_symbol_and_knowledge_fills_in_for_an_unheard_phone(language, halves, source):
    symbols, _ = shuffled_symbols(language.lexicon)
    assert "a" in symbols and "ɛ" not in symbols
    lexicon = renamed(language.lexicon, {symbol: symbol for symbol in symbols} | {"a": "ɛ"})
    lexicon = xk.Lexicon({**lexicon, "unsaid": [Pronunciation((Phone("aː"),))]})
    found = xk.map_phones(halves[0], lexicon, source=source)
    assert xk.map_phones(None, lexicon, source=source).stand_ins["ɛ"] != (StandIn("a"),)
    assert found.stand_ins["ɛ"][len(found.stand_ins["ɛ"]) // 2].phone == "a"
    assert (found.stand_ins["aː"], found.counts["aː"]) == ((StandIn("a"),), 0)
    spoken = [phone.symbol for words in halves[0].sentences for word in words for phone in lexicon[word][0].phones]
    assert found.counts["ɛ"] == spoken.count("ɛ")
    assert found.scores.to_frame().loc["ɛ"].idxmin() == "a"


def test_port_with_numbers_for_phones_uses_the_sources_tree(language, halves, source, word_error_rate):
    symbols, _ = shuffled_symbols(language.lexicon)
    lexicon = renamed(language.lexicon, {symbol: str(n) for n, symbol in enumerate(symbols, 1)})
    ids = [each.id for each in halves[0]]
    recognizer = xk.port(halves[0].subset(ids[::2]), lexicon, source=source, method="sce")
    assert word_error_rate(recognizer, halves[0].subset(ids[1::2])) < 10
    with pytest.raises(InputError, match="not IPA"):
        xk.port(halves[0], lexicon, source=source, phone_map="knowledge")


def test_a_given_map_is_obeyed(language, halves, source, word_error_rate):
    symbols, shuffled = shuffled_symbols(language.lexicon)
    lexicon, lm = renamed(language.lexicon, dict(zip(symbols, shuffled, strict=True))), xk.lm.train(halves[1].sentences)
    right = xk.PhoneMap.of_phones(dict(zip(shuffled, symbols, strict=True)))
    few = halves[0].subset(each.id for each in halves[0].utterances[:10])
    errors = [
        word_error_rate(xk.port(None, lexicon, lm=lm, source=source, phone_map=each), few) for each in (right, None)
    ]
    assert errors[0] < 25 and errors[1] > 60
