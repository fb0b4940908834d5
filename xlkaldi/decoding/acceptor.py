"""Sentences as a deterministic acceptor over words: the one form in which a user's FST reaches Kaldi."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlkaldi.acoustic.hmm.lang import BACK_OFF, is_mark
from xlkaldi.kaldi.graphs import count_arcs, determinized, symbols_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lm.ngrams import check_word
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean

EPSILON = "<eps>"
SPACE = ord(" ")
LONGEST_WORD = 200
MOST_STEPS = 3_000_000
TABLE_HINT = "If its labels are word ids, attach their table with fst.set_input_symbols(table)"
_FIRST_GENERATED = 0xF0000  # pynini's label for the first [bracketed] symbol
WordArc = tuple[int, str, float, int]  # source, word or "" for none, cost, target
FINAL = -1
MOST_ARCS = 5_000_000
LARGEST_COST = 1e4
_MOST_ROUNDS = 1000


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


def word_arcs(letters: Any, place: str) -> Iterator[WordArc]:
    """Of a deterministic acceptor, whose state numbers they keep. Sentences end in the state `FINAL`."""
    arcs = [[(arc.ilabel, float(arc.weight), arc.nextstate) for arc in letters.arcs(n)] for n in letters.states()]
    never = pywrapfst.Weight.zero("tropical")
    finals = {state: float(letters.final(state)) for state in letters.states() if letters.final(state) != never}
    _check_labels({label for row in arcs for label, _, _ in row}, place)
    after_space = {target for row in arcs for label, _, target in row if label == SPACE}
    steps = 0
    for source in sorted({letters.start(), *after_space}):
        pending: list[tuple[int, tuple[int, ...], float]] = [(source, (), 0.0)]
        while pending:
            state, labels, cost = pending.pop()
            steps += 1
            if len(labels) > LONGEST_WORD or steps > MOST_STEPS:
                problem = f"it spells endless or too many words, such as {_text(labels)[:40]!r}"
                raise InputError(place, problem, f"Put a space between words, also inside a closure. {TABLE_HINT}")
            if state in finals:
                yield source, _text(labels), cost + finals[state], FINAL
            for label, more, target in arcs[state]:
                if label == SPACE:
                    yield source, _text(labels), cost + more, target
                else:
                    pending.append((target, (*labels, label), cost + more))


def _check_labels(labels: set[int], place: str) -> None:
    for label in sorted(labels):
        if label >= _FIRST_GENERATED:
            raise InputError(place, "it has a [bracketed] symbol", "Write words plainly, or through pynini.escape")
        if label < SPACE:
            raise InputError(place, f"it has no symbol table, and label {label} is not a letter", TABLE_HINT)


def _text(labels: tuple[int, ...]) -> str:
    try:
        return bytes(labels).decode()
    except ValueError:  # not UTF-8, so they are code points
        return "".join(map(chr, labels))


def check_size(arcs: int, place: str) -> None:
    if arcs > MOST_ARCS:
        problem = f"this needs {arcs:,} arcs or n-grams, and the limit is {MOST_ARCS:,}"
        raise InputError(place, problem, "Make it smaller; a large language model can be pruned, and used to rescore")


def sound_copy(fst: Any, place: str) -> Any:
    """A trimmed vector FST with standard arcs, finite costs and at least one path."""
    if fst.arc_type() != "standard":
        fix = "Convert it with pynini.arcmap(fst, map_type='to_std')"
        raise InputError(place, f"its arc type is {fst.arc_type()}, and Kaldi's is standard", fix)
    fst = pywrapfst.convert(pywrapfst.Fst.read_from_string(fst.write_to_string()), "vector")
    check_size(max(fst.num_states(), count_arcs(fst)), place)
    empty = InputError(place, "this is empty: no path leads from a start state to a final one", "Give it a sentence")
    if fst.start() < 0:
        raise empty
    never = pywrapfst.Weight.zero("tropical")
    for state in fst.states():
        final = [] if fst.final(state) == never else [fst.final(state)]
        for weight in (*final, *(arc.weight for arc in fst.arcs(state))):
            if not abs(cost := _number(weight)) <= LARGEST_COST:
                fix = f"Keep costs within ±{LARGEST_COST:g}, and delete the arcs that can't be taken"
                raise InputError(place, f"state {state} has a weight of {cost:g}", fix)
    if not fst.verify():
        problem = "an arc leads to no state, or has a label that is negative or not in the symbol table"
        raise InputError(place, problem, "Mend the arc that OpenFst names above")
    if fst.connect().num_states() == 0:
        raise empty
    return fst


def check_no_negative_cycle(fst: Any, place: str) -> None:
    """By Bellman and Ford's rounds, which settle unless a cycle lowers the cost."""
    if not fst.properties(pywrapfst.CYCLIC, True):
        return
    rows = [(state, arc.nextstate, float(arc.weight)) for state in fst.states() for arc in fst.arcs(state)]
    (sources, targets), costs = np.array(rows)[:, :2].T.astype(int), np.array(rows)[:, 2]
    lowest = np.zeros(fst.num_states())
    for _ in range(min(len(lowest), _MOST_ROUNDS) + 1):
        reached = lowest[sources] + costs
        better = reached < lowest[targets] - 1e-6
        if not better.any():
            return
        np.minimum.at(lowest, targets[better], reached[better])
    problem = "it has a cycle of negative cost, so a longer sentence is always better"
    raise InputError(place, problem, "Raise the costs of the other choices instead")


def deterministic(fst: Any, place: str) -> Any:
    result = determinized(fst)
    if result is None:
        problem = "this can't be determinised, or would grow vast"
        fix = "Give loops that read the same words the same costs, and let a choice show in its first words"
        raise InputError(place, problem, fix)
    return result


def _number(weight: Any) -> float:
    try:
        return float(weight)
    except ValueError:  # OpenFst spells NaN as BadNumber
        return math.nan
