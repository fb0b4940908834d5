"""Kaldi's compact lattices as lists of arcs, and as text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import as_file, guarded

START, END = 0, -1


class LatticeArc(NamedTuple):
    """Paths lead from `START` to `END`. Costs are negated natural logarithms, and the acoustic one is unscaled."""

    source: int
    target: int
    word: int  # 0 on the arcs to END, and only there
    graph_cost: float
    acoustic_cost: float
    transitions: str  # an id for each frame, joined by _


NOTHING_HEARD = (LatticeArc(START, END, 0, 0.0, 0.0, ""),)


def arcs_of(lattice: Any, acoustic_scale: float) -> tuple[LatticeArc, ...]:
    """Of a determinised, topologically sorted lattice whose acoustic costs have been multiplied by that scale."""
    with guarded("write a lattice"), as_file(b"") as path:
        writer = kalpy.lat.CompactLatticeWriter(f"ark,t:{path}")
        writer.Write("key", lattice)
        writer.Close()
        rows = [line.split() for line in Path(path).read_text().splitlines()[1:] if line]
    arcs = []
    for row in rows:
        graph, acoustic, transitions = (row.pop() if "," in row[-1] else "0,0,").split(",")
        source, target, word = map(int, row) if len(row) == 3 else (int(row[0]), END, 0)
        arcs.append(LatticeArc(source, target, word, float(graph), float(acoustic) / acoustic_scale, transitions))
    return tuple(arcs) or NOTHING_HEARD


def archive_entry(key: str, arcs: Sequence[LatticeArc]) -> str:
    """Kaldi takes the first line's state for the start, so the arcs are sorted by their source."""
    lines = [f"{key} \n"]
    for arc in sorted(arcs):
        route = arc.source if arc.target == END else f"{arc.source}\t{arc.target}\t{arc.word}"
        lines.append(f"{route}\t{arc.graph_cost:.7g},{arc.acoustic_cost:.7g},{arc.transitions}\n")
    return "".join(lines) + "\n"
