import math
from itertools import product

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.runtime.errors import InputError

ENTRIES = ["a\ta", "ah\ta", "at\ta t", "ta\tt a", "ta\tt u", "unwritten\tt i"]
WORDS_BY_SOUND = {"a_S": ["a", "ah"], "a_B t_E": ["at"], "t_B a_E": ["ta"], "t_B u_E": ["ta"]}
LM = xk.lm.train([("a", "ta"), ("ah", "at", "unsayable"), ("a", "ta", "ta")])


@pytest.fixture
def model(toy_recognizer):
    return toy_recognizer.acoustic_model


@pytest.fixture
def graph(model, lexicon_of):
    return xk.Graph.compile(model, lexicon_of(*ENTRIES), LM)


def readings(graph, model, sounds):
    """The lowest cost of each sentence that `graph` gives for these units."""
    ids = {str(unit): number for unit, number in model.inventory.ids.items()}
    units = np.repeat([ids[name] for name in sounds.split()], 6)
    frames = np.arange(len(units))
    alignment = Alignment(units, frames // 2 % 3, frames % 6 == 0, np.array([0, len(units)]))
    path = pywrapfst.VectorFst()
    path.set_start(path.add_state())
    for state, transition in enumerate(alignment.to_transitions(model.tree, model.hmms).tolist()):
        path.add_arc(state, pywrapfst.Arc(transition, transition, 0, path.add_state()))
    path.set_final(len(units))
    heard = pywrapfst.compose(path, pywrapfst.Fst.read_from_string(graph.fst)).project("output").rmepsilon()
    costs, pending = {}, [(heard.start(), (), 0.0)] if heard.num_states() else []
    while pending:
        state, words, cost = pending.pop()
        if (total := cost + float(heard.final(state))) < costs.get(words, math.inf):
            costs[words] = total
        pending += [(a.nextstate, (*words, graph.words[a.olabel]), cost + float(a.weight)) for a in heard.arcs(state)]
    return costs


def test_homophones_variants_and_one_phone_words_get_exactly_their_readings(graph, model):
    for first, pause, second in product(WORDS_BY_SOUND, ("", "sil"), WORDS_BY_SOUND):
        expected = set(product(WORDS_BY_SOUND[first], WORDS_BY_SOUND[second]))
        assert readings(graph, model, f"{first} {pause} {second} {pause}").keys() == expected
    assert readings(graph, model, "sil").keys() == {()}


@pytest.mark.parametrize("sounds", ["t_B i_E", "t_B", "t_B sil a_E", "a_S t_E", "u_S", "spn", "a_S sil sil"])
def test_other_sounds_are_refused(graph, model, sounds):
    assert not readings(graph, model, sounds)


def test_homophones_differ_by_the_language_models_score(graph, model):
    costs = readings(graph, model, "a_S t_B a_E")
    expected = math.log(10) * (LM.log10_probability(["a", "ta"]) - LM.log10_probability(["ah", "ta"]))
    assert costs["ah", "ta"] - costs["a", "ta"] == pytest.approx(expected, abs=0.02)


def test_a_word_penalty_replaces_the_last_and_is_paid_once_a_word(graph, model):
    plain = readings(graph, model, "a_S sil t_B a_E a_S")
    penalised = readings(graph.with_word_penalty(5).with_word_penalty(-1), model, "a_S sil t_B a_E a_S")
    assert len(plain) == 4
    assert penalised == pytest.approx({words: cost - 3 for words, cost in plain.items()}, abs=1e-3)


def test_a_language_model_of_other_words_is_refused(model, lexicon_of):
    with pytest.raises(InputError, match="none of its words"):
        xk.Graph.compile(model, lexicon_of("tu\tt u"), LM)


def test_a_graph_for_another_model_is_refused(toy_recognizer, toy_source, lexicon_of):
    with pytest.raises(xk.XlkaldiError, match="another acoustic model"):
        toy_recognizer.with_graph(xk.Graph.compile(toy_source.model, lexicon_of(*ENTRIES), LM))
