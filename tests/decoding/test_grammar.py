import math
import random
import shutil
from itertools import product
from xml.etree import ElementTree

import pytest

import xlkaldi as xk
from xlkaldi import pynini, pywrapfst
from xlkaldi.runtime.errors import InputError

WORDS = ["é", "éa", "ŋa"]
ENTRIES = ["é\ta", "éa\ta t", "ŋa\tt a", 'say"\\<b>\tt u']


def table_of(*words):
    table = pynini.SymbolTable()
    for word in ("<eps>", *words):
        table.add_symbol(word)
    return table


def cost(fst, tokens, token_type):
    path = pynini.accep(" ".join(tokens), token_type=token_type) @ pynini.Fst.from_pywrapfst(fst)
    return float(pynini.shortestdistance(path, reverse=True)[path.start()]) if path.num_states() else math.inf


@pytest.mark.parametrize("tokens", ["byte", "utf8", "table"])
@pytest.mark.parametrize("seed", range(3))
def test_g_gives_each_sentence_the_cost_that_pynini_does(model, lexicon_of, tokens, seed):
    draw, table = random.Random(seed), table_of(*WORDS)
    token_type = table if tokens == "table" else tokens
    space = pynini.accep("" if tokens == "table" else " ")

    def choice():
        phrases = [" ".join(draw.choices(WORDS, k=draw.randint(1, 2))) for _ in range(3)]
        return pynini.union(*(pynini.accep(each, draw.uniform(0, 3), token_type=token_type) for each in phrases))

    # The nested closure has a cycle of epsilons.
    grammar = choice() + (space + choice()).ques + (space + pynini.accep("ŋa", 0.5, token_type=token_type)).star.star
    given = grammar.copy().set_input_symbols(table) if tokens == "table" else grammar
    parts = xk.Transducers(model, lexicon_of(*ENTRIES), given)
    sentences, ours, symbols = [s for n in range(5) for s in product(WORDS, repeat=n)], parts.G, parts.words
    expected = [cost(grammar, each, token_type) for each in sentences]
    found = [cost(ours, each, symbols) if all(map(symbols.member, each)) else math.inf for each in sentences]
    assert found == pytest.approx(expected, abs=1e-3)
    assert 3 < sum(map(math.isfinite, expected)) < len(expected)


def test_code_points_below_256_and_stray_spaces():
    grammar = pynini.accep(" e\u0301a  é ", token_type="byte"), pynini.accep(" éa  é ", token_type="utf8")
    assert [set(xk.Grammar.of(each).main.vocabulary) for each in grammar] == [{"é", "éa"}] * 2


def test_a_loop_over_thousands_of_words_needs_no_optimising():
    words = ["".join(letters) for letters in product("abcdefgh", repeat=4)]
    fst = xk.Grammar.of((pynini.union(*words) + " ").star).main.to_fst()
    assert sum(map(fst.num_arcs, fst.states())) <= 2 * len(words)


def test_l_g_and_hclg_have_symbols_that_compose(model, lexicon_of):
    parts = xk.Transducers(model, lexicon_of(*ENTRIES), xk.Grammar.one_of(["éa ŋa"]))
    best = pynini.Fst.from_pywrapfst(pywrapfst.shortestpath(pywrapfst.compose(parts.L, parts.G)))
    paths = best.paths(best.input_symbols(), best.output_symbols())
    assert (paths.istring().replace("sil", "").split(), paths.ostring()) == (["a_B", "t_E", "t_B", "a_E"], "éa ŋa")
    assert parts.HCLG.verify() and parts.HCLG.input_symbols().find(1) == "sil/0/1"


def test_drawing(model, lexicon_of, toy_recognizer, monkeypatch):
    parts = xk.Transducers(model, lexicon_of(*ENTRIES), xk.Grammar.one_of(['say"\\<b> ŋa']))
    assert xk.to_dot(parts.G).count("->") == 2 and r'"say\"\\<b>"' in xk.to_dot(parts.G)
    if shutil.which("dot"):
        assert {"ŋa", 'say"\\<b>'} <= set(ElementTree.fromstring(xk.to_svg(parts.G)).itertext())
    with pytest.raises(InputError, match="at most 500"):
        xk.to_dot(pywrapfst.Fst.read_from_string(toy_recognizer.graph.fst))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(xk.XlkaldiError, match="Graphviz"):
        xk.to_svg(parts.G)
