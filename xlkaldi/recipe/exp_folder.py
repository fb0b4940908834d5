"""`exp` folders: reading a stock stage's alignments, and writing all that the next stock stage needs."""

import gzip
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.aligner import require_most_aligned
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.training import Trained
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.archives import read_integer_vectors
from xlkaldi.kaldi.gmm import parse_model_file
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.objects import matrix_text
from xlkaldi.recipe.tables import read_symbols, read_table
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import FolderFormat

EXP_FOLDER = FolderFormat("exp folder", 1, "steps_py/train.py")


def split_utterances(data: Path, jobs: int) -> list[Collection[str]]:
    """The utterances of each of Kaldi's jobs. The recipe's own script splits them, as it will for the next stage."""
    if jobs > 1 and subprocess.run(["utils/split_data.sh", data, str(jobs)], check=False).returncode:
        raise InputError(data, f"utils/split_data.sh could not split this {jobs} ways", "Give a smaller --nj")
    folders = [data / f"split{jobs}" / str(n) for n in range(1, jobs + 1)] if jobs > 1 else [data]
    return [read_table(folder / "utt2spk", "the recipe's data preparation") for folder in folders]


def check_same_phones(folder: Path, lang_folder: Path) -> None:
    def phones(path: Path) -> list[str]:
        return [name for name in read_symbols(path / "phones.txt", "that stage") if not name.startswith("#")]

    if phones(folder) != phones(lang_folder):
        raise InputError(folder, f"its phones differ from those of {lang_folder}", "Use one lang folder for both")


def read_alignments(folder: Path, speech: Speech) -> list[Alignment]:
    hmms, paths = Hmms(b"", parse_model_file((folder / "final.mdl").read_bytes())[0]), dict[str, np.ndarray]()
    for archive in sorted(folder.glob("ali.*.gz")):
        try:
            paths |= read_integer_vectors(gzip.decompress(archive.read_bytes()))
        except EOFError:
            raise InputError(archive, "this file is cut short", "Align again") from None
    alignments = []
    for shard in speech.shards:
        transitions = np.zeros(shard.offsets[-1], np.int32)
        for utterance, span in zip(shard.ids, shard.spans, strict=True):
            path = paths.get(utterance, transitions[span])
            if len(path) != span.stop - span.start or not 0 <= path.min() <= path.max() < len(hmms.table.leaf):
                raise InputError(folder, f"the alignment of {utterance} is of other features", "Align this data")
            transitions[span] = path
        alignments.append(Alignment.from_transitions(transitions, shard.offsets, hmms))
    require_most_aligned(speech, alignments)
    return alignments


def write_exp(folder: Path, trained: Trained, lang_folder: Path, jobs: Sequence[Collection[str]]) -> None:
    model, speakers = trained.model, dict[str, str]()
    paths, transforms = dict[str, np.ndarray](), dict[str, np.ndarray]()
    for shard, alignment in zip(trained.speech.shards, trained.alignments, strict=True):
        transitions = alignment.to_transitions(model.tree, model.hmms)
        paths |= {key: transitions[span] for key, span in zip(shard.ids, shard.spans, strict=True)}
        speakers |= dict(zip(shard.ids, shard.speakers, strict=True))
        transforms |= shard.transforms
    with EXP_FOLDER.writing(folder) as partial:
        model.write(partial)
        (partial / "phones.txt").write_bytes((lang_folder / "phones.txt").read_bytes())
        (partial / "num_jobs").write_text(f"{len(jobs)}\n")
        for number, members in enumerate(jobs, 1):
            utterances = sorted(paths.keys() & members)
            lines = [f"{key} {' '.join(map(str, paths[key].tolist()))}\n" for key in utterances if paths[key].all()]
            (partial / f"ali.{number}.gz").write_bytes(gzip.compress("".join(lines).encode(), 1, mtime=0))
            if transforms:
                names = sorted({speakers[key] for key in utterances})
                text = "".join(name + matrix_text(transforms[name]) for name in names)
                (partial / f"trans.{number}").write_text(text, "utf-8")
