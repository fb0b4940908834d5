"""Run as a program on a model folder: prints each case's name, then what came of it."""

import math
import struct
import sys
from dataclasses import replace

import xlkaldi as xk
from xlkaldi import pynini, pywrapfst
from xlkaldi.lexicon import Pronunciation
from xlkaldi.phonology import Phone


def words_fst(*arcs, finals=(0,), symbols=("<eps>", "a", "at", "ta", "#0")):
    """Each arc is source, input, output, cost and target."""
    fst, table = pywrapfst.VectorFst(), pywrapfst.SymbolTable()
    for symbol in symbols:
        table.add_symbol(symbol)
    fst.add_states(1 + max(*finals, *(arc[0] for arc in arcs)))
    for source, *arc in arcs:
        fst.add_arc(source, pywrapfst.Arc(*arc))
    for state in finals:
        fst.set_final(state)
    return fst.set_start(0).set_input_symbols(table)


def with_cost(cost):
    """OpenFst's Python module lets NaN and minus infinity in only from a file."""
    content = words_fst((0, 1, 1, 7.25, 0)).write_to_string()
    return pywrapfst.Fst.read_from_string(content.replace(struct.pack("f", 7.25), struct.pack("f", cost)))


def too_many_states():
    fst = pywrapfst.VectorFst()
    fst.add_states(5_000_001)
    return fst


def slot_in_many_places():
    places = pynini.accep("$x ") ** 3000
    return xk.Grammar.of(places, {"$x": [" ".join(["a"] * 2000)]})


def one_of(*texts):
    return pynini.union(*texts)


LM = xk.lm.train([["a", "$x"]])
A, AT = pynini.accep("a "), pynini.accep("at ")
# By name: what the error says, or "compiled", and the grammar.
GRAMMARS = {
    "no states": ("empty", pynini.Fst),
    "no final state": ("empty", lambda: pynini.intersect(A, AT, connect=False)),
    "only the empty sentence": ("empty", lambda: pynini.accep(" ")),
    "an empty list": ("empty", list),
    "a string": ("not a grammar", lambda: "lm.arpa"),
    "nothing": ("not a grammar", lambda: None),
    "an unknown word": ("lacks 'tat'", lambda: one_of("a tat", "ta")),
    "an unknown word in a list": ("lacks 'tat'", lambda: ["a", "tat"]),
    "an unknown word in a slot": ("lacks 'tat'", lambda: xk.Grammar.of(LM, {"$x": ["tat"]})),
    "an unknown slot": ("no sentence has a place", lambda: xk.Grammar.of(LM, {"$y": ["a"]})),
    "an optional slot": ("may be empty", lambda: xk.Grammar.of(LM, {"$x": A.star})),
    "a slot within itself": ("lacks '$x'", lambda: xk.Grammar.of(LM, {"$x": ["a $x"]})),
    "not functional": ("transducer", lambda: pynini.cross("a", one_of("at", "ta"))),
    "not functional over words": ("transducer", lambda: words_fst((0, 1, 2, 0, 0), (0, 1, 3, 0, 0))),
    "words out of nothing": ("transducer", lambda: words_fst((0, 0, 1, 0, 0))),
    "not determinisable": (
        "determinised",
        lambda: pynini.accep("a ", 1).star + "at" | pynini.accep("a ", 2).star + "ta",
    ),
    "exponential": ("determinised", lambda: (A | AT).star + A + (A | AT) ** 30),
    "a free epsilon cycle": ("compiled", lambda: words_fst((0, 0, 0, 0, 1), (1, 0, 0, 0, 0), (1, 1, 1, 1, 0))),
    "a negative epsilon cycle": ("negative", lambda: words_fst((0, 0, 0, -1, 1), (1, 0, 0, 0, 0), (1, 1, 1, 9, 0))),
    "a negative cycle": ("negative", lambda: pynini.accep("a ", -1).star),
    "a negative cycle of spaces": ("negative", lambda: A + pynini.accep(" ", -1).star),
    "a negative arc": ("compiled", lambda: (pynini.accep("a ", -1) + pynini.accep("at ", 2)).star),
    "a cycle of back-off arcs": ("no word on it", lambda: words_fst((0, 4, 0, 1, 0), (0, 1, 1, 0, 0))),
    "nan": ("weight of nan", lambda: with_cost(math.nan)),
    "infinity": ("weight of inf", lambda: words_fst((0, 1, 1, math.inf, 0))),
    "minus infinity": ("weight of -inf", lambda: with_cost(-math.inf)),
    "a vast cost": ("weight of 1e+30", lambda: pynini.accep("a", 1e30)),
    "large costs": ("compiled", lambda: one_of(pynini.accep("a ", 9000) ** 300, pynini.accep("at", -9000))),
    "log arcs": ("to_std", lambda: pynini.accep("a", arc_type="log")),
    "an arc to nowhere": ("leads to no state", lambda: words_fst((0, 1, 1, 0, 99))),
    "a label outside the table": ("symbol table", lambda: words_fst((0, 77, 77, 0, 0))),
    "a negative label": ("negative", lambda: words_fst((0, -5, -5, 0, 0)).set_input_symbols(None)),
    "word ids with no table": ("set_input_symbols", lambda: words_fst((0, 1, 1, 0, 0)).set_input_symbols(None)),
    "a word with label 0": ("label 0", lambda: words_fst((0, 1, 1, 0, 0), symbols=("a", "at"))),
    "a bracketed symbol": ("bracketed", lambda: pynini.accep("[name]")),
    "a closure with no space": ("Put a space", lambda: one_of("a", "ta").plus),
    "too many states": ("limit is 5,000,000", too_many_states),
    "a slot in too many places": ("limit is 5,000,000", slot_in_many_places),
}
PRONUNCIATIONS = {
    "no phones": ("can't be said", [Pronunciation(())]),
    "no pronunciation": ("can't be said", []),
    "no probability": ("can't be said", [Pronunciation((Phone("a"),), 0)]),
    "a strange phone": ("no phone 'ʘ'", [Pronunciation((Phone("ʘ"),))]),
}
SEARCHES = {
    "a penalty of nan": ("out of range", lambda recognizer: recognizer.graph.with_word_penalty(math.nan)),
    "a beam of nan": ("can't search", lambda recognizer: replace(recognizer.settings, lattice_beam=math.nan)),
}
EXPECTED = {name: expected for name, (expected, _) in (GRAMMARS | PRONUNCIATIONS | SEARCHES).items()}


def attempt(name, recognizer):
    entries = {word: [Pronunciation(tuple(map(Phone, word)))] for word in ("a", "at", "ta")}
    if name in SEARCHES:
        SEARCHES[name][1](recognizer)
    elif name in PRONUNCIATIONS:
        xk.Graph.compile(recognizer.acoustic_model, xk.Lexicon(entries | {"a": PRONUNCIATIONS[name][1]}), ["a", "ta"])
    else:
        graph = xk.Graph.compile(recognizer.acoustic_model, xk.Lexicon(entries), GRAMMARS[name][1]())
        assert pywrapfst.Fst.read_from_string(graph.fst).verify()


if __name__ == "__main__":
    loaded = xk.Recognizer.load(sys.argv[1])
    for case in EXPECTED:
        print(case, end="\t", flush=True)
        try:
            attempt(case, loaded)
            print("compiled")
        except xk.XlkaldiError as error:
            print(error)
