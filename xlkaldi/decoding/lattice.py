"""The sentences that a search kept for an utterance."""

import gzip
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.transcript import Transcript, words_on_path
from xlkaldi.kaldi.lattices import END, START, LatticeArc, archive_entry
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import output_file
from xlkaldi.scoring.scores import line_id

MOST_HYPOTHESES = 10_000


@dataclass(frozen=True)
class Hypothesis(Transcript):
    """Lower is better: `cost` is `graph_cost` plus `acoustic_cost` over the LM weight.

    The graph's cost covers the grammar, pronunciations, pauses, transitions and the word penalty.
    """

    cost: float
    acoustic_cost: float
    graph_cost: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """It has one path for each sentence."""

    id: str
    arcs: tuple[LatticeArc, ...] = field(repr=False)
    lm_weight: float
    model: AcousticModel = field(repr=False)
    graph: Graph = field(repr=False)
    rescored_by: Grammar | None = field(default=None, repr=False)

    def nbest(self, count: int) -> list[Hypothesis]:
        """Up to `count` different sentences, best first."""
        if not 1 <= count <= MOST_HYPOTHESES:
            raise InputError("the N-best list", f"it can't have {count} entries", f"Ask for 1 to {MOST_HYPOTHESES}")
        tree = pywrapfst.shortestpath(self.numbered(), nshortest=count)
        hypotheses = []
        for step in tree.arcs(tree.start()):
            labels = [step.ilabel]
            while tree.num_arcs(step.nextstate):
                step = next(tree.arcs(step.nextstate))
                labels.append(step.ilabel)
            hypotheses.append(self._hypothesis([self.arcs[label - 1] for label in labels if label]))
        return sorted(hypotheses, key=lambda hypothesis: hypothesis.cost)

    def numbered(self) -> Any:
        """As an FST from the arcs' numbers, counted from 1, to words."""
        fst, end = pywrapfst.VectorFst(), max(arc.source for arc in self.arcs) + 1
        fst.add_states(end + 1)
        fst.set_start(START).set_final(end)
        for number, arc in enumerate(self.arcs, 1):
            cost = arc.graph_cost + arc.acoustic_cost / self.lm_weight
            fst.add_arc(arc.source, pywrapfst.Arc(number, arc.word, cost, end if arc.target == END else arc.target))
        return fst

    def _hypothesis(self, path: list[LatticeArc]) -> Hypothesis:
        transitions = np.array(" ".join(arc.transitions for arc in path).replace("_", " ").split(), np.int32)
        words = words_on_path([self.graph.words[arc.word] for arc in path if arc.word], transitions, self.model)
        graph, acoustic = sum(arc.graph_cost for arc in path), sum(arc.acoustic_cost for arc in path)
        return Hypothesis(self.id, words, graph + acoustic / self.lm_weight, acoustic, graph)


def write_lattices(lattices: Iterable[Lattice], path: str | Path) -> None:
    """A Kaldi archive of compact lattices with the ids of the model's `words.txt`, gzipped if named `.gz`."""
    path = Path(path)
    content = "".join(archive_entry(line_id(lattice.id), lattice.arcs) for lattice in lattices).encode()
    with output_file(path) as partial:
        partial.write_bytes(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)
