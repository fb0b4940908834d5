"""Pictures of small FSTs."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from xlkaldi.kaldi.graphs import count_arcs
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.kaldi.objects import as_file
from xlkaldi.runtime.errors import InputError, SetupError

MOST_ARCS = 500


def to_dot(fst: Any) -> str:
    """In Graphviz's language."""
    fst = pywrapfst.convert(pywrapfst.Fst.read_from_string(fst.write_to_string()), "vector")
    if (size := max(count_arcs(fst), fst.num_states())) > MOST_ARCS:
        problem = f"it has {size:,} arcs or states, and at most {MOST_ARCS} can be drawn"
        raise InputError("the FST", problem, "Draw one made from a few words")
    if fst.start() < 0 or not fst.verify():
        raise InputError("the FST", "it is empty or damaged", "Give it a start state, and arcs that lead to states")
    with as_file(b"") as path:
        fst.draw(path, acceptor=bool(fst.properties(pywrapfst.ACCEPTOR, True)), portrait=True, width=100, height=100)
        return Path(path).read_text("utf-8")


def to_svg(fst: Any) -> str:
    """Needs Graphviz's `dot`."""
    text = to_dot(fst)
    if not (program := shutil.which("dot")):
        raise SetupError("Drawing needs Graphviz's `dot` program. Install graphviz, or use `to_dot`.")
    done = subprocess.run([program, "-Tsvg"], input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SetupError(f"Graphviz could not draw the FST: {done.stderr.strip()}")
    return done.stdout
