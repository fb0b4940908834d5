"""Giving lattices the scores of another language model, as Kaldi's `lmrescore.sh` does."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from xlkaldi.decoding.grammar import Grammar
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.lattice import Lattice
from xlkaldi.kaldi.determinizing import determinized_acyclic
from xlkaldi.kaldi.lattices import END
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of


def rescore(lattices: Iterable[Lattice], lm: LanguageModel) -> list[Lattice]:
    """Each sentence gets the graph cost that a graph made from `lm`, with the same slots, would give it."""
    if not isinstance(lm, LanguageModel):
        raise InputError("rescoring", f"this is a {type(lm).__name__}", "Give a LanguageModel")
    grammar_for, scorer = cache(lambda graph: covering(graph, lm)), cache(_scorer)
    results = []
    for lattice in lattices:
        graph, grammar = lattice.graph, grammar_for(lattice.graph)
        old, new = scorer(graph, lattice.rescored_by or graph.grammar), scorer(graph, grammar)
        results.append(replace(_rescored(lattice, old, new), rescored_by=grammar))
    return results


def covering(graph: Graph, lm: LanguageModel) -> Grammar:
    """`lm` with the graph's words that it lacks, without which their sentences would be lost."""
    old, known = graph.grammar, set(lm.vocabulary)
    if old.pieces:
        fix = "Give it a model of words first, with `xlkaldi graph --lm`"
        raise InputError("rescoring", "this model spells words from pieces", fix)
    in_graph = {*graph.words, *old.slots}
    needed = [word for word in old.main.vocabulary if word in in_graph and word != "<unk>"]
    missing = [word for word in needed if word not in known]
    if len(missing) == len(needed):
        raise InputError("the language model", "none of its words is in the graph", "Spell both the same way")
    if missing:
        log.warning("The rescoring model lacks %d words, which count as rare: %s", len(missing), some_of(missing))
    return Grammar(lm.with_words(missing) if missing else lm, old.slots)


def _scorer(graph: Graph, grammar: Grammar) -> Any:
    return pywrapfst.Fst.read_from_string(grammar.compile(graph.words)).project("output").arcsort("ilabel")


def _rescored(lattice: Lattice, old: Any, new: Any) -> Lattice:
    paths = pywrapfst.arcmap(lattice.numbered(), map_type="rmweight").arcsort("olabel")
    sentences = paths.copy().project("output").rmepsilon().arcsort("olabel")
    for scorer, sign in ((old, "invert"), (new, "identity")):
        scores = pywrapfst.compose(sentences, scorer)
        if not scores.num_states():  # the audio stopped where the grammar could not
            return lattice
        paths = pywrapfst.compose(paths, pywrapfst.arcmap(determinized_acyclic(scores), map_type=sign).arcsort())
    if not paths.topsort().num_states():
        return lattice
    arcs = []
    for state in paths.states():
        for step in paths.arcs(state):
            arc, change, target = lattice.arcs[step.ilabel - 1], float(step.weight), step.nextstate
            if arc.target == END:
                change, target = change + float(paths.final(target)), END
            arcs.append(arc._replace(source=state, target=target, graph_cost=arc.graph_cost + change))
    # The composition's final states have no arcs, and Kaldi would keep them as dead ends.
    numbers = {state: n for n, state in enumerate(sorted({arc.source for arc in arcs}))} | {END: END}
    arcs = [arc._replace(source=numbers[arc.source], target=numbers[arc.target]) for arc in arcs]
    return replace(lattice, arcs=tuple(arcs))
