"""Determinising an acceptor that may have no deterministic form, or a vast one."""

import subprocess
from typing import Any

from xlkaldi.kaldi.graphs import count_arcs, load_fst
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.kaldi.native import kalpy, pywrapfst
from xlkaldi.kaldi.objects import guarded, to_bytes

SPARE_STATES, STATES_PER_ARC = 100_000, 2
SPARE_WEIGHTED_STATES, GROWTH_BY_WEIGHTS = 5000, 10
MOST_SECONDS = 30
_EXACT = 1e-5
_DETERMINISTIC = pywrapfst.I_DETERMINISTIC | pywrapfst.NO_EPSILONS


def determinized(fst: Any) -> Any | None:
    """With no epsilons, and merged states; None past the limits. `fst` must have no cycle of negative cost."""
    if fst.properties(_DETERMINISTIC, True) == _DETERMINISTIC:
        return _read(_merged(fst.write_to_string()))
    limit = _most_states(fst)
    if fst.properties(pywrapfst.WEIGHTED_CYCLES, True):
        # States that differ only in cost take Kaldi quadratic time, so the limit on them is lower.
        unweighted = _by_program(pywrapfst.arcmap(fst, map_type="rmweight"), limit)
        if unweighted is None:
            return None
        limit = min(limit, SPARE_WEIGHTED_STATES + GROWTH_BY_WEIGHTS * _read(unweighted).num_states())
    content = _by_program(fst, limit)
    return None if content is None else _read(_merged(content))


def _most_states(fst: Any) -> int:
    return SPARE_STATES + STATES_PER_ARC * count_arcs(fst)


def _by_program(fst: Any, most_states: int) -> bytes | None:
    """Few states can still take hours if each stands for many, and only a process can be stopped."""
    command = [str(programs_folder() / "fstdeterminizestar"), f"--max-states={most_states}", f"--delta={_EXACT}"]
    content = _merged(fst.write_to_string())
    try:
        return subprocess.run(command, input=content, capture_output=True, timeout=MOST_SECONDS, check=True).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return None


def determinized_acyclic(fst: Any) -> Any:
    """Quicker, for an acceptor that is sure to have a deterministic form."""
    native = load_fst(fst.write_to_string())
    with guarded("rescore a lattice"):
        kalpy.fstext.fst_determinize_star(native, max_states=10 * _most_states(fst))
    return _read(to_bytes(native))


def _merged(content: bytes) -> bytes:
    """Before determinising, this makes the words of a union end in one state, which saves quadratic work."""
    native = load_fst(content)
    kalpy.fstext.fst_minimize_encoded(native, _EXACT)
    return to_bytes(native)


def _read(content: bytes) -> Any:
    return pywrapfst.Fst.read_from_string(content)
