"""Decoding a recipe's features with a graph from `utils/mkgraph.sh`."""

from dataclasses import replace
from pathlib import Path

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus.utterance import transcript_line
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.kaldi.graphs import highest_labels
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.exp_folder import EXP_FOLDER
from xlkaldi.recipe.tables import read_foreign_fst, read_symbols, require_file
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import FolderFormat
from xlkaldi.runtime.workspace import open_workspace

DECODE_FOLDER = FolderFormat("decode folder", 1, "steps_py/decode.py")
_GRAPH_MAKER = "utils/mkgraph.sh"


def decode(graph: Path, data: Path, out: Path, lm_weight: float | None = None, word_penalty: float = 0.0) -> None:
    """Write `out/hyp.txt` with the model in the folder above `out`, where Kaldi's `decode.sh` looks too."""
    exp = out.absolute().parent
    with EXP_FOLDER.reading(exp):
        model = AcousticModel.read(exp)
    DECODE_FOLDER.check_writable(out)
    expected = model.space.front_end
    folder = DataFolder.read(data, expected.settings()["normalize_variance"], transcribed=False)
    folder.check_features(expected, exp)
    usual = default_search(model)
    settings = replace(usual, lm_weight=lm_weight or usual.lm_weight)
    decoder = Decoder(model, _read_graph(graph, model, exp).with_word_penalty(word_penalty), settings)
    with open_workspace() as workspace:
        transcripts = list(decoder.transcribe(decoder.prepare(folder.speech(workspace))))
    lines = sorted(transcript_line(each.id, [word.text for word in each.words]) for each in transcripts)
    with DECODE_FOLDER.writing(out) as partial:
        (partial / "hyp.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _read_graph(folder: Path, model: AcousticModel, exp: Path) -> Graph:
    path, words = require_file(folder / "HCLG.fst", _GRAPH_MAKER), read_symbols(folder / "words.txt", _GRAPH_MAKER)
    fst = read_foreign_fst(path)
    transition, word = highest_labels(fst)
    # A graph holds no mark of its model, so its age counts, as it does for mkgraph.sh.
    stale = path.stat().st_mtime < (exp / "final.mdl").stat().st_mtime
    if stale or transition >= len(model.hmms.table.pdf) or word >= len(words):
        raise InputError(path, f"this graph was not made for the model now in {exp}", f"Run {_GRAPH_MAKER} again")
    return Graph(fst, words, model.hmms.digest)
