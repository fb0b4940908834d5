"""Which utterances belong to each of Kaldi's parallel jobs."""

import subprocess
from pathlib import Path

from xlkaldi.recipe.data_folder import PREPARATION, DataFolder
from xlkaldi.recipe.tables import read_table
from xlkaldi.runtime.errors import InputError

_SPLITTER = "utils/split_data.sh"


def split_utterances(data: DataFolder, jobs: int) -> list[set[str]]:
    """The recipe's own script splits them, since the next stage pairs its split with our `ali.N.gz`."""
    utterances, speakers = {item.id for item in data.items}, {item.speaker for item in data.items}
    if jobs == 1:
        return [utterances]
    if jobs > len(speakers):
        problem = f"{len(speakers)} speakers can't fill {jobs} jobs"
        raise InputError(data.path / "utt2spk", problem, f"Give --nj {len(speakers)} or less")
    split = data.path / f"split{jobs}"
    if Path(_SPLITTER).is_file():
        done = subprocess.run([_SPLITTER, data.path, str(jobs)], capture_output=True, text=True, errors="replace")
        if done.returncode:
            said = " ".join((done.stdout + done.stderr).split())
            raise InputError(data.path, f"{_SPLITTER} failed ({said})", "Run utils/fix_data_dir.sh")
    elif not split.is_dir():
        fix = "Work from the recipe's folder, or leave out --nj"
        raise InputError(split, f"this is missing, and there is no {_SPLITTER} here to make it", fix)
    members = [set(read_table(split / str(job) / "utt2spk", PREPARATION)) for job in range(1, jobs + 1)]
    if not utterances <= set().union(*members):
        raise InputError(split, "this split lacks some utterances", f"Delete it, and run {_SPLITTER} again")
    return members
