"""Writing an `exp` folder with all that the next stock stage needs."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.training import Trained
from xlkaldi.kaldi.objects import matrix_text
from xlkaldi.runtime.folders import FolderFormat
from xlkaldi.runtime.progress import log, some_of

EXP_FOLDER = FolderFormat("exp folder", 2, "steps_py/train.py", ("final.mat", "final.alimdl", "network.bin"))


def write_exp(folder: Path, trained: Trained, lang_folder: Path, jobs: Sequence[set[str]]) -> None:
    """`jobs` holds the utterances of each `ali.N.gz`. Archives are sorted, as Kaldi's scripts assume."""
    model, speakers = trained.model, dict[str, str]()
    paths, transforms = dict[str, np.ndarray](), dict[str, np.ndarray]()
    for shard, alignment in zip(trained.speech.shards, trained.alignments, strict=True):
        transitions = alignment.to_transitions(model.tree, model.hmms)
        paths |= {key: transitions[span] for key, span in zip(shard.ids, shard.spans, strict=True)}
        speakers |= dict(zip(shard.ids, shard.speakers, strict=True))
        transforms |= shard.transforms
    if unaligned := sorted(key for key, path in paths.items() if not path.all()):
        log.warning("No alignment for %s.", some_of(unaligned))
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
