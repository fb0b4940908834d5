import math
from itertools import product

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi import pynini, pywrapfst
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.runtime.errors import InputError

ENTRIES = ["a\ta", "ah\ta", "at\ta t", "ta\tt a", "ta\tt u", "unwritten\tt i"]
WORDS_BY_SOUND = {"a_S": ["a", "ah"], "a_B t_E": ["at"], "t_B a_E": ["ta"], "t_B u_E": ["ta"]}
LM = xk.lm.train([("a", "ta"), ("ah", "at", "unsayable"), ("a", "ta", "ta")])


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


def test_a_slot_offers_its_phrases_at_the_cost_of_its_word_and_their_own(model, lexicon_of):
    lm = xk.lm.train([("a", "$x"), ("$x", "ta"), ("ta",)])
    filler = pynini.accep("at at", weight=1) | pynini.accep("ah", weight=3)
    graph = xk.Graph.compile(model, lexicon_of(*ENTRIES), lm, slots={"$x": filler})
    assert not readings(graph, model, "a_B t_E")
    assert readings(graph, model, "a_B t_E sil a_B t_E t_B u_E").keys() == {("at", "at", "ta")}
    costs = readings(graph, model, "a_S t_B a_E")
    expected = 3 + math.log(10) * (lm.log10_probability(["a", "ta"]) - lm.log10_probability(["$x", "ta"]))
    assert costs["ah", "ta"] - costs["a", "ta"] == pytest.approx(expected, abs=0.02)


def test_a_list_repeats_and_one_of_does_not(model, lexicon_of):
    phrases, lexicon = ["a", "a ta", "ta at"], lexicon_of(*ENTRIES)
    loop, single = (xk.Graph.compile(model, lexicon, each) for each in (phrases, xk.Grammar.one_of(phrases)))
    assert readings(loop, model, "a_S t_B a_E a_B t_E a_S").keys() == {("a", "ta", "at", "a")}
    assert not readings(loop, model, "t_B a_E")
    assert readings(single, model, "a_S sil t_B a_E").keys() == {("a", "ta")}
    assert not readings(single, model, "a_S a_S")


def test_the_phone_loop_takes_any_phones(model):
    assert readings(xk.phone_loop(model), model, "t_S t_S sil u_S").keys() == {("/t/", "/t/", "/u/")}


def test_g_compiles_again_to_the_same_costs(graph, model, lexicon_of):
    lexicon, sounds = lexicon_of(*ENTRIES), "a_S a_B t_E t_B a_E a_S"
    again = xk.Graph.compile(model, lexicon, xk.Transducers(model, lexicon, LM).G)
    assert readings(again, model, sounds) == pytest.approx(readings(graph, model, sounds), abs=0.02)


def test_a_graph_too_large_to_minimise_has_the_same_costs(graph, model, lexicon_of, monkeypatch):
    monkeypatch.setattr("xlkaldi.kaldi.graphs.MOST_STATES_TO_MINIMIZE", 0)
    larger, sounds = xk.Graph.compile(model, lexicon_of(*ENTRIES), LM), "a_S sil a_B t_E t_B a_E a_S"
    assert len(larger.fst) > len(graph.fst)
    assert readings(larger, model, sounds) == pytest.approx(readings(graph, model, sounds), abs=0.02)
