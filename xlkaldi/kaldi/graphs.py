"""Kaldi's graph compilers. FSTs come and go as the bytes of OpenFst's vector format."""

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.kaldi.native import kalpy, pywrapfst
from xlkaldi.kaldi.objects import as_file, from_bytes, guarded, matrix, to_bytes
from xlkaldi.runtime.errors import InputError, KaldiError

ACOUSTIC_SCALE, SELF_LOOP_SCALE = 0.1, 0.1
# In a larger graph, the last minimisation takes a third of the time and saves only a tenth of the states.
MOST_STATES_TO_MINIMIZE = 300_000
_fst = kalpy.fstext
SPARE_STATES, STATES_PER_ARC = 100_000, 2
SPARE_WEIGHTED_STATES, GROWTH_BY_WEIGHTS = 5000, 10
MOST_SECONDS = 30
_EXACT = 1e-5
_DETERMINISTIC = pywrapfst.I_DETERMINISTIC | pywrapfst.NO_EPSILONS


def load_fst(content: bytes) -> Any:
    return from_bytes(_fst.VectorFst, content)


def count_arcs(fst: Any) -> int:
    """Of a `pywrapfst` FST."""
    return sum(map(fst.num_arcs, fst.states()))


def symbols_of(names: Iterable[str]) -> Any:
    """A `pywrapfst` symbol table, with ids from 0."""
    symbols = pywrapfst.SymbolTable()
    for name in names:
        symbols.add_symbol(name)
    return symbols


def compile_transcripts(
    hmms: Hmms, lexicon: bytes, disambiguators: Sequence[int], transcripts: Sequence[Sequence[int]]
) -> list[bytes]:
    """A graph, with no transition probabilities, for each transcript. Every word id must be in `lexicon`."""
    options = kalpy.decoder.TrainingGraphCompilerOptions(0.0, 0.0, True)
    owned_by_compiler = _fst.VectorFst.from_string(lexicon)
    with guarded("compile the transcripts"):
        compiler = kalpy.decoder.TrainingGraphCompiler(
            hmms.native, hmms.native_tree, owned_by_compiler, disambiguators, options
        )
        return [to_bytes(graph) for graph in compiler.CompileGraphsFromText(transcripts)]


def path_by_scores(graph: bytes, hmms: Hmms, scores: np.ndarray, columns: np.ndarray, beam: float) -> np.ndarray:
    """The best transition id for each frame, in a transcript's `graph`; all 0 if no path reaches its end.

    Transition id n is scored by column `columns[n]` of `scores`, so transitions that share a leaf may differ.
    """
    weighted, options = load_fst(graph), kalpy.decoder.FasterDecoderOptions()
    if not len(scores) or not weighted.NumStates():
        return np.zeros(len(scores), np.int32)
    kalpy.hmm.AddTransitionProbs(hmms.native, [], 1.0, SELF_LOOP_SCALE, weighted)
    # Columns go in and transitions come out.
    relabelled = pywrapfst.Fst.read_from_string(to_bytes(weighted)).project("input")
    relabelled.relabel_pairs(ipairs=list(enumerate((columns[1:] + 1).tolist(), 1)))
    # Named, because the decoder and the decodable don't keep their arguments alive.
    fst, table, options.beam = load_fst(relabelled.write_to_string()), matrix(scores), beam
    decoder = kalpy.decoder.FasterDecoder(fst, options)
    with guarded("align"):
        decoder.Decode(kalpy.decoder.DecodableMatrixScaled(table, ACOUSTIC_SCALE))
    if not decoder.ReachedFinal():
        return np.zeros(len(scores), np.int32)
    return np.array(_fst.GetLinearSymbolSequence(decoder.GetBestPath()[1])[1], np.int32)


def compile_arpa(arpa: str, ids: Mapping[str, int]) -> Any:
    """G as a `pywrapfst` FST. `ids` includes `#0`, for back-off arcs."""
    symbols = pywrapfst.SymbolTable()
    for word, number in ids.items():
        symbols.add_symbol(word, number)
    with guarded("compile the language model"), as_file(arpa.encode()) as path:
        grammar = pywrapfst.Fst.read_from_string(to_bytes(kalpy.lm.arpa_to_fst(path, symbols)))
    return grammar.set_input_symbols(None).set_output_symbols(None)


def compile_hclg(
    hmms: Hmms, lexicon: bytes, disambiguators: Sequence[int], grammar: bytes, self_loop_scale: float = SELF_LOOP_SCALE
) -> bytes:
    """The steps of Kaldi's `mkgraph.sh`."""
    tree = hmms.native_tree
    with guarded("compile the decoding graph"):
        graph = _fst.fst_table_compose(load_fst(lexicon), load_fst(grammar))
        if graph.NumStates() == 0:
            raise KaldiError("no sentence of the language model can be said with the lexicon's words")
        _fst.fst_determinize_star(graph, use_log=True)
        _fst.fst_minimize_encoded(graph)
        graph = _pushed(graph)
        graph, _, contexts = _fst.fst_compose_context(
            graph, disambiguators, tree.ContextWidth(), tree.CentralPosition()
        )
        _fst.fst_arc_sort(graph, "ilabel")
        states, state_disambiguators = kalpy.hmm.make_h_transducer(tree, hmms.native, contexts)
        graph = _fst.fst_table_compose(states, graph)
        _fst.fst_determinize_star(graph, use_log=True)
        _fst.fst_rm_symbols(graph, state_disambiguators)
        _fst.fst_rm_eps_local(graph)
        if graph.NumStates() <= MOST_STATES_TO_MINIMIZE:
            _fst.fst_minimize_encoded(graph)
        _fst.fst_add_self_loops(graph, hmms.native, [], self_loop_scale)
    return to_bytes(graph)


def _pushed(graph: Any) -> Any:
    """Pushing only helps pruning, so it is left out where extreme costs make it overflow."""
    pushed = _fst.VectorFst(graph)
    _fst.fst_push_special(pushed)
    return pushed if pywrapfst.Fst.read_from_string(to_bytes(pushed)).verify() else graph


def add_word_penalty(graph: bytes, word_count: int, penalty: float) -> bytes:
    """`graph` with `penalty` added to the cost of every word that it puts out."""
    toll = pywrapfst.VectorFst()
    toll.set_start(toll.add_state())
    toll.set_final(0)
    for word in range(1, word_count):
        toll.add_arc(0, pywrapfst.Arc(word, word, penalty, 0))
    return to_bytes(_fst.fst_table_compose(load_fst(graph), load_fst(toll.write_to_string()), "right"))


def read_fst(path: Path) -> bytes:
    """A file that a program of Kaldi's has read first, since a damaged size can make OpenFst abort."""
    try:
        fst = pywrapfst.convert(pywrapfst.Fst.read_from_string(path.read_bytes()), "vector")
    except pywrapfst.FstError:
        raise InputError(path, "this is not a whole FST", "Make it again") from None
    if fst.arc_type() != "standard" or fst.start() < 0 or not fst.verify():
        raise InputError(path, "this FST is empty or not one of Kaldi's", "Make it again")
    return fst.write_to_string()


def highest_labels(graph: bytes) -> tuple[int, int]:
    """On the input side and on the output side."""
    fst = load_fst(graph)
    return _fst.HighestNumberedInputSymbol(fst), _fst.HighestNumberedOutputSymbol(fst)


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
