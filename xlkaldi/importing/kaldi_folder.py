"""Reading an `exp` folder as Kaldi's decoding scripts do."""

import os
import re
from pathlib import Path

from xlkaldi.features.cepstra import Cmvn, ImportedCepstra
from xlkaldi.importing.feature_options import (
    WIDEST_CONTEXT,
    Deltas,
    Splicing,
    check_cepstra,
    check_pitch,
    parse_options,
)
from xlkaldi.importing.foreign_model import ForeignModel, Parameters, PhoneTable, read_matrix, read_names
from xlkaldi.importing.model_files import MODEL, ModelFiles
from xlkaldi.kaldi.signal import CEPSTRA, PITCH, Options
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log

_SIGNS_OF_OTHER_FEATURES = {
    "final.lvtln": "VTLN",
    "final.fmpe": "fMPE",
    "raw_trans.1": "fMLLR before splicing",
    "online_cmvn": "online CMVN",
}
_WITHOUT_IT = "Give a stage that was trained without it"

_CONFIGS = ("mfcc.conf", "plp.conf", "fbank.conf")
_DEEPEST_EXP = 3  # as in exp/train/tri3
_LOG_OPENING = 100_000  # characters; a log starts with its command
_FEATURES_IN_LOG = re.compile(r"scp:(\S{1,1000}?)/split[0-9]+(?:utt)?/[0-9]+/feats\.scp")


def read_kaldi_folder(files: ModelFiles, conf: Path | None, lang: Path | None) -> ForeignModel:
    parameters = Parameters.read(files)
    _refuse_other_features(files)
    context = _read_context(files, parameters.dimension)
    return ForeignModel(
        parameters,
        _read_phones(files, lang, parameters),
        _read_front_end(conf or find_config(files), _read_cmvn(files), context, files),
        context,
        speaker_adaptive="trans.1" in files,
        language=files.path.resolve().name,
    )


def _refuse_other_features(files: ModelFiles) -> None:
    for name, method in _SIGNS_OF_OTHER_FEATURES.items():
        if name in files:
            raise InputError(files.place(name), f"the model uses {method}, which can't be reproduced", _WITHOUT_IT)
    for path in [data / name for data in training_data(files) for name in ("spk2warp", "utt2warp")]:
        if path.exists():
            raise InputError(path, "the model's features use VTLN, which can't be reproduced", _WITHOUT_IT)
    # Only the folders of steps_py/ have a recipe's features.
    if "features.json" in files and "cmvn_opts" not in files:
        problem = "this is a recogniser of xlkaldi's, whose features are not Kaldi's"
        raise InputError(files.path, problem, "Run `xlkaldi source build` on its corpus")


def _options(files: ModelFiles, name: str, defaults: Options) -> Options:
    return parse_options(files.text(name) if name in files else "", defaults, files.place(name))


def _read_cmvn(files: ModelFiles) -> Cmvn:
    # Old recipes record variance normalisation in a file of its own.
    variances = "norm_vars" in files and files.text("norm_vars").strip() == "true"
    options = _options(files, "cmvn_opts", {"norm-means": True, "norm-vars": variances, "skip-dims": ""})
    skipped = str(options["skip-dims"])
    if not re.fullmatch(r"([0-9]{1,3}(:[0-9]{1,3})*)?", skipped) or (
        options["norm-vars"] and not options["norm-means"]
    ):
        raise InputError(files.place("cmvn_opts"), "apply-cmvn takes no such options", "Restore it from a copy")
    dimensions = tuple(map(int, re.findall("[0-9]+", skipped)))
    return Cmvn(bool(options["norm-means"]), bool(options["norm-vars"]), dimensions)


def _read_context(files: ModelFiles, dimension: int) -> Deltas | Splicing:
    if "final.mat" in files:
        left, right = map(int, _options(files, "splice_opts", {"left-context": 4, "right-context": 4}).values())
        return Splicing.checked(read_matrix(files, "final.mat"), left, right, dimension, files.place("final.mat"))
    order, window = map(int, _options(files, "delta_opts", {"delta-order": 2, "delta-window": 2}).values())
    if order < 0 or window < 1 or max(order, 1) * window > WIDEST_CONTEXT:
        raise InputError(files.place("delta_opts"), "the order or window is out of range", "Restore it from a copy")
    return Deltas(dimension, order, window)


def _read_front_end(conf: Path, cmvn: Cmvn, context: Deltas | Splicing, files: ModelFiles) -> ImportedCepstra:
    """An `exp` folder doesn't record pitch, but its dimensions tell."""
    if not conf.is_file():
        raise InputError(conf, "there is no such file", f"Give {parameter('conf')} the recipe's mfcc.conf or plp.conf")
    if re.search("fbank|spectrogram|pitch", conf.name.lower()) and not re.search("mfcc|plp", conf.name.lower()):
        raise InputError(
            conf, "only MFCC and PLP are imported", f"Give {parameter('conf')} the recipe's mfcc.conf or plp.conf"
        )
    beside = ModelFiles(conf.parent)
    kind = "plp" if "plp" in conf.name.lower() else "mfcc"
    options = _options(beside, conf.name, CEPSTRA[kind])
    check_cepstra(kind, options, conf)
    front_end, used = ImportedCepstra(kind, options, None, cmvn), str(conf)
    pitch_confs = [name for name in ("pitch.conf", "online_pitch.conf") if name in beside]
    if not context.takes(front_end.dimension) and pitch_confs:
        pitch = _options(beside, pitch_confs[0], PITCH)
        if context.takes((with_pitch := ImportedCepstra(kind, options, pitch, cmvn)).dimension):
            check_pitch(pitch, options, beside.place(pitch_confs[0]))
            front_end, used = with_pitch, f"{conf} and {pitch_confs[0]}"
    if not context.takes(front_end.dimension):
        taker = files.place("final.mat" if isinstance(context, Splicing) else MODEL)
        fix = f"Give {parameter('conf')} the file that it was trained with, and put any pitch.conf beside that"
        raise InputError(conf, f"its {front_end.dimension} coefficients don't fit {taker}", fix)
    log.info("The features are %s, with the options of %s.", kind.upper(), used)
    return front_end


def _read_phones(files: ModelFiles, lang: Path | None, parameters: Parameters) -> PhoneTable:
    if lang is None:
        if "phones.txt" not in files:
            raise InputError(
                files.place("phones.txt"), "this file is missing", f"Give the model's {parameter('lang')} folder"
            )
        return PhoneTable.guess(read_names(files, parameters), parameters, files.place("phones.txt"))
    table = PhoneTable.of_lang(lang, parameters)
    if "phones.txt" in files and read_names(files, parameters) != table.names:
        problem = f"these are not the phones of {files.place('phones.txt')}"
        raise InputError(table.place, problem, "Give the lang folder that the model was trained with")
    return table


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
            raise InputError(folder, f"the model may be of {' or '.join(found)}", f"Say which with {parameter('conf')}")
        if found:
            return folder / found[0]
    fix = f"Give {parameter('conf')} the mfcc.conf or plp.conf that it was trained with"
    raise InputError(files.path, "this doesn't record the model's features, and no recipe lies around it", fix)


def _roots(files: ModelFiles) -> list[Path]:
    return list(files.path.resolve().parents)[:_DEEPEST_EXP] if files.members is None else []
