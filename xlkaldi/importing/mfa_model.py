"""Reading an acoustic model of the Montreal Forced Aligner (MFA)."""

import re
from typing import Any

from xlkaldi.features.cepstra import Cmvn, ImportedCepstra
from xlkaldi.importing.feature_options import Deltas, Splicing, check_cepstra, check_pitch, with_defaults
from xlkaldi.importing.foreign_model import (
    ForeignModel,
    Parameters,
    PhoneTable,
    names_by_id,
    read_matrix,
    read_names,
    without_position,
)
from xlkaldi.importing.model_files import MODEL, ModelFiles
from xlkaldi.kaldi.signal import CEPSTRA, PITCH, Options
from xlkaldi.runtime.errors import InputError

META, OLD_META = "meta.json", "meta.yaml"
_RETRAIN = "Give a model trained with MFA's default features"
_PITCH_AFTER_CMVN_SINCE = (2, 1)
_ALWAYS_16_KHZ_SINCE = (3, 0)

# By MFA's names, what it assumes of a model that doesn't say.
_TIMING: Options = {"sample_frequency": 16000.0, "frame_shift": 10.0, "frame_length": 25.0, "snip_edges": True}
_MFCC: Options = {
    **_TIMING,
    "dither": 0.0001,
    "preemphasis_coefficient": 0.97,
    "num_mel_bins": 23,
    "low_frequency": 20.0,
    "high_frequency": 7800.0,
    "num_coefficients": 13,
    "use_energy": False,
    "energy_floor": 1.0,
    "raw_energy": True,
    "cepstral_lifter": 22.0,
}
_PITCH: Options = {**_TIMING, "min_f0": 50.0, "max_f0": 800.0, "penalty_factor": 0.1, "delta_pitch": 0.005}
_PIPELINE: Options = {
    "type": "mfcc",
    "feature_type": "mfcc",
    "use_pitch": False,
    "use_voicing": True,
    "normalize_pitch": True,
    "uses_cmvn": True,
    "uses_voiced": False,
    "uses_speaker_adaptation": False,
    "splice_left_context": 3,
    "splice_right_context": 3,
}
# The model's files and dimensions tell these better, or they don't bear on the frames.
_UNUSED = frozenset(
    {"uses_deltas", "uses_splices", "use_delta_pitch", "allow_downsample", "allow_upsample"}
    | {"silence_weight", "fmllr_update_type"}
)
_KALDI_NAMES = {"low_frequency": "low-freq", "high_frequency": "high-freq", "num_coefficients": "num-ceps"}


def is_mfa_model(files: ModelFiles) -> bool:
    return META in files or OLD_META in files


def read_mfa_model(files: ModelFiles) -> ForeignModel:
    if META not in files:
        problem = "this model is from before MFA 2.0's release, and records too little of its features and phones"
        raise InputError(files.place(OLD_META), problem, "Give a model of MFA 2 or 3, which has a meta.json")
    meta, place = files.json(META), files.place(META)
    if not isinstance(meta.get("features"), dict) or not isinstance(meta.get("phones"), list):
        raise InputError(place, "this lists no features or no phones", "Give an acoustic model that `mfa train` made")
    parameters, features = Parameters.read(files), _read_features(meta["features"], place)
    context: Deltas | Splicing = Deltas(parameters.dimension)
    if "lda.mat" in files:
        left, right = int(features["splice_left_context"]), int(features["splice_right_context"])
        matrix = read_matrix(files, "lda.mat")
        context = Splicing.checked(matrix, left, right, parameters.dimension, files.place("lda.mat"))
    version = tuple(map(int, re.findall("[0-9]{1,9}", str(meta.get("version")))[:2]))
    language = str(meta.get("language") or "unknown")
    return ForeignModel(
        parameters,
        _read_phones(files, meta, parameters),
        _front_end(features, version, context, place),
        context,
        speaker_adaptive=bool(features["uses_speaker_adaptation"]),
        language=files.path.resolve().stem if language == "unknown" else language,
        alphabet="arpabet" if meta.get("phone_set_type") == "ARPA" else "ipa",
    )


def _read_features(recorded: dict[str, Any], place: str) -> Options:
    defaults = {**_MFCC, **_PITCH, **_PIPELINE}
    if unknown := sorted(recorded.keys() - defaults.keys() - _UNUSED):
        raise InputError(place, f"the feature option {unknown[0]!r} can't be reproduced", _RETRAIN)
    given = {name: value for name, value in recorded.items() if name in defaults and value is not None}
    features = with_defaults(given, defaults, place)
    if {features["type"], features["feature_type"]} != {"mfcc"} or features["uses_voiced"]:
        raise InputError(place, "its features are not MFCC of every frame", _RETRAIN)
    return features


def _front_end(features: Options, version: tuple[int, ...], context: Deltas | Splicing, place: str) -> ImportedCepstra:
    def by_kaldi_names(names: Options) -> Options:
        return {_KALDI_NAMES.get(name, name.replace("_", "-")): features[name] for name in names}

    if version >= _ALWAYS_16_KHZ_SINCE and features["sample_frequency"] != 16000:
        raise InputError(place, "this MFA reads audio at 16 kHz, but the features assume another rate", _RETRAIN)
    options = {**CEPSTRA["mfcc"], **by_kaldi_names(_MFCC)}
    check_cepstra("mfcc", options, place)
    cepstra, means, pitch, skipped = int(options["num-ceps"]), bool(features["uses_cmvn"]), None, range(0)
    if features["use_pitch"]:
        width = cepstra + 1 + int(features["use_voicing"])
        # MFA doesn't record whether it used the slope of pitch.
        slope = not context.takes(width)
        pitch = {
            **PITCH,
            **by_kaldi_names(_PITCH),
            "add-pov-feature": features["use_voicing"],
            "add-normalized-log-pitch": features["normalize_pitch"],
            "add-raw-log-pitch": not features["normalize_pitch"],
            "add-delta-pitch": slope,
        }
        check_pitch(pitch, options, place)
        skipped = range(cepstra, width + slope) if version >= _PITCH_AFTER_CMVN_SINCE else skipped
    front_end = ImportedCepstra("mfcc", options, pitch, Cmvn(means, False, tuple(skipped)))
    if not context.takes(front_end.dimension):
        taker = "lda.mat" if isinstance(context, Splicing) else f"{MODEL}, and there is no lda.mat"
        raise InputError(place, f"its features don't fit {taker}", "Export the model again")
    return front_end


def _read_phones(files: ModelFiles, meta: dict[str, Any], parameters: Parameters) -> PhoneTable:
    if "phones.txt" not in files and isinstance(mapping := meta.get("phone_mapping"), dict):
        place = files.place(META)
        names = names_by_id([f"{name} {n}".split() for name, n in mapping.items()], parameters, place)
    else:
        names, place = read_names(files, parameters), files.place("phones.txt")
    spoken, silence = set(map(str, meta["phones"])), meta.get("optional_silence_phone", "sil")
    nonspeech = frozenset(n for n, name in enumerate(names, 1) if spoken.isdisjoint([name, without_position(name)[0]]))
    if silence not in names:
        raise InputError(place, f"the silence phone {silence!r} is not among its phones", "Export the model again")
    return PhoneTable(names, nonspeech | {names.index(silence) + 1}, names.index(silence) + 1, place)
