"""What an `exp` folder leaves to the recipe around it: its data and its feature configuration."""

import os
import re
from pathlib import Path

from xlkaldi.importing.model_files import ModelFiles
from xlkaldi.runtime.errors import InputError

_CONFIGS = ("mfcc.conf", "plp.conf", "fbank.conf")
_DEEPEST_EXP = 3  # as in exp/train/tri3
_LOG_OPENING = 100_000  # characters; a log starts with its command
_FEATURES_IN_LOG = re.compile(r"scp:(\S{1,1000}?)/split[0-9]+(?:utt)?/[0-9]+/feats\.scp")


def training_data(files: ModelFiles) -> list[Path]:
    """The data folder that the training logs name, if it is still there."""
    for path in sorted(files.path.glob("log/acc.*.log"))[:1]:
        with path.open(encoding="utf-8", errors="replace") as file:
            opening = file.read(_LOG_OPENING)
        if named := _FEATURES_IN_LOG.search(opening):
            return list(filter(os.path.isdir, (root / named[1] for root in _roots(files))))[:1]
    return []


def find_config(files: ModelFiles) -> Path:
    """Nearest first: beside the model, the copy kept with its training data, then the recipe's own."""
    for folder in [files.path, *(each / "conf" for each in [files.path, *training_data(files), *_roots(files)])]:
        found = [name for name in _CONFIGS if (folder / name).is_file()]
        if len(found) > 1:
            raise InputError(folder, f"the model may be of {' or '.join(found)}", "Say which with --conf")
        if found:
            return folder / found[0]
    fix = "Give --conf the mfcc.conf or plp.conf that it was trained with"
    raise InputError(files.path, "this doesn't record the model's features, and no recipe lies around it", fix)


def _roots(files: ModelFiles) -> list[Path]:
    return list(files.path.resolve().parents)[:_DEEPEST_EXP] if files.members is None else []
