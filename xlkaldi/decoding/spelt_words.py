"""The words of an acceptor over bytes or code points, in which spaces part the words."""

from collections.abc import Iterator
from typing import Any

from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.runtime.errors import InputError

SPACE = ord(" ")
LONGEST_WORD = 200
MOST_STEPS = 3_000_000
TABLE_HINT = "If its labels are word ids, attach their table with fst.set_input_symbols(table)"
_FIRST_GENERATED = 0xF0000  # pynini's label for the first [bracketed] symbol

WordArc = tuple[int, str, float, int]  # source, word or "" for none, cost, target
FINAL = -1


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
