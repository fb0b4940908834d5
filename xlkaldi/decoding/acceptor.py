"""Sentences as a deterministic acceptor over words: the one form in which a user's FST reaches Kaldi."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from xlkaldi.decoding.fst_checks import check_no_negative_cycle, check_size, deterministic, sound_copy
from xlkaldi.decoding.spelt_words import FINAL, WordArc, word_arcs
from xlkaldi.kaldi.graphs import count_arcs, symbols_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.lang import BACK_OFF, is_mark
from xlkaldi.lm.ngrams import check_word
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean

EPSILON = "<eps>"


@dataclass(frozen=True, eq=False)
class Acceptor:
    """It has no epsilons. Marks (`#0`, `#1` and so on) are read in silence, and form no cycle."""

    symbols: tuple[str, ...]  # words and marks, by label
    fst: bytes

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(symbol for symbol in self.symbols[1:] if not is_mark(symbol))

    @classmethod
    def from_fst(cls, fst: Any, place: str, without: Collection[str] = ()) -> "Acceptor":
        """Over its input symbol table, or else over bytes or code points. Paths through `without` are left out."""
        fst = sound_copy(fst, place)
        table = fst.input_symbols() or fst.output_symbols()
        names = {} if table is None else dict(table)
        marks = [label for label, name in names.items() if label and is_mark(name)]
        _check_is_acceptor(fst, marks, place)
        fst.project("input").set_input_symbols(None).set_output_symbols(None)
        if table is None:
            check_no_negative_cycle(fst, place)
            letters = deterministic(fst, place)
            return cls._from_arcs(letters.start(), word_arcs(letters, place), place)
        if (first := names.pop(0, EPSILON)).isalpha() and first.lower() not in ("eps", "epsilon", "ε"):
            raise InputError(place, f"{first!r} has label 0, which means no word", "Start the table with <eps>")
        names |= {label: f"#{n}" for n, label in enumerate(sorted(marks, key=lambda mark: float(names[mark][1:])))}
        arcs = [arc for arc in _named_arcs(fst, names | {0: ""}) if arc[1] not in without]
        return cls._from_arcs(fst.start(), arcs, place)

    @classmethod
    def from_phrases(cls, phrases: Iterable[str], place: str, repeated: bool) -> "Acceptor":
        """One of `phrases`, or any number of them. All are equally likely."""
        entries = [] if isinstance(phrases, str | bytes) or not isinstance(phrases, Iterable) else list(phrases)
        if not all(isinstance(entry, str) for entry in entries) or not any(map(str.split, entries)):
            fix = "Give a list of words or phrases, a pynini FST, or a LanguageModel"
            raise InputError(place, f"this {type(phrases).__name__} is empty or is not a grammar", fix)
        distinct = sorted({tuple(clean(entry).split()) for entry in entries} - {()})
        check_size(sum(map(len, distinct)), place)
        if marks := [word for words in distinct for word in words if is_mark(word)]:
            raise InputError(place, f"Kaldi reserves {marks[0][:60]!r}, so it cannot be a word", "Remove or respell it")
        following: dict[tuple[int, str], int] = {}
        arcs: list[WordArc] = [(0, "", 0.0, FINAL)] if repeated else []
        for words in distinct:
            state = 0
            for word in words:
                if (state, word) not in following:
                    following[state, word] = len(following) + 1
                    arcs.append((state, word, 0.0 if state else math.log(len(distinct)), len(following)))
                state = following[state, word]
            # The mark keeps the loop deterministic where one phrase begins another.
            arcs.append((state, BACK_OFF, 0.0, 0) if repeated else (state, "", 0.0, FINAL))
        return cls._from_arcs(0, arcs, place)

    @classmethod
    def _from_arcs(cls, start: int, arcs: Iterable[WordArc], place: str) -> "Acceptor":
        fst, silent, states, labels = pywrapfst.VectorFst(), [], {start: 0, FINAL: 1}, {"": 0}
        fst.add_states(2)
        fst.set_start(0).set_final(1)
        for source, word, cost, target in arcs:
            for state in (source, target):
                if state not in states:
                    states[state] = fst.add_state()
            label = labels.setdefault(word if word.isascii() else clean(word), len(labels))
            if not label and target == FINAL:
                fst.set_final(states[source], min(cost, float(fst.final(states[source]))))
                continue
            fst.add_arc(states[source], pywrapfst.Arc(label, label, cost, states[target]))
            if not label or is_mark(word):
                silent.append((states[source], states[target], label))
        symbols = (EPSILON, *list(labels)[1:])
        for word in cls(symbols, b"").vocabulary:
            check_word(word, place)
        if not cls(symbols, b"").vocabulary or not fst.connect().num_states():
            raise InputError(place, "this is empty: no sentence of it has a word", "Give it a sentence")
        has_marks = any(map(is_mark, symbols))
        # Back-off weights above one can give a sound language model a negative cycle, which then has a word on it.
        if has_marks:
            _check_no_silent_cycle(silent, len(states), place)
        else:
            check_no_negative_cycle(fst, place)
        fst = deterministic(fst, place)
        check_size(count_arcs(fst), place)
        return cls(symbols, fst.write_to_string())

    def to_fst(self) -> Any:
        """With its symbol tables."""
        table = symbols_of(self.symbols)
        return pywrapfst.Fst.read_from_string(self.fst).set_input_symbols(table).set_output_symbols(table)

    @classmethod
    def restore(cls, fst: Any) -> "Acceptor":
        """From what `to_fst` gave, unchanged."""
        symbols = tuple(name for _, name in fst.input_symbols())
        return cls(symbols, fst.set_input_symbols(None).set_output_symbols(None).write_to_string())


def _check_is_acceptor(fst: Any, marks: Collection[int], place: str) -> None:
    silent = {(mark, 0) for mark in marks}
    pairs = {(arc.ilabel, arc.olabel) for state in fst.states() for arc in fst.arcs(state)}
    if any(read != written for read, written in pairs - silent):
        problem = "this is a transducer, which may write other words than it reads, or several readings"
        fix = "Give the spoken side, as in pynini.project(fst, 'input'), and apply the transducer to the transcript"
        raise InputError(place, problem, fix)


def _named_arcs(fst: Any, names: dict[int, str]) -> Iterable[WordArc]:
    for state in fst.states():
        if math.isfinite(cost := float(fst.final(state))):
            yield state, "", cost, FINAL
        for arc in fst.arcs(state):
            yield state, names[arc.ilabel], float(arc.weight), arc.nextstate


def _check_no_silent_cycle(arcs: Iterable[tuple[int, int, int]], state_count: int, place: str) -> None:
    silent = pywrapfst.VectorFst()
    silent.add_states(state_count)
    silent.set_start(0)
    for source, target, label in arcs:
        silent.add_arc(source, pywrapfst.Arc(label, label, 0, target))
    if silent.properties(pywrapfst.CYCLIC, True):
        raise InputError(place, "epsilons or marks such as #0 form a cycle with no word on it", "Break the cycle")
