"""The table of features. Each `{name}` is an input of `Inputs`, made on first use, or the output's path."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks.lm_peers import LMPLZ


@dataclass(frozen=True)
class Feature:
    """`python` names a function of `calls.py`. A peer that starts with `baseline` names a part of that script's run."""

    unit: str  # of the input's size: one of `inputs.AMOUNTS`
    command: str
    python: str
    steps_py: str = ""
    peers: Mapping[str, str] = field(default_factory=dict)
    note: str = ""


_TRAINING = "{speech} --dev {dev} --lm {bigram}"
_NO_TUNING = "`steps_py/` starts from features, and makes no graph and decodes no dev."

FEATURES = {
    "train": Feature(
        "minutes",
        f"train {_TRAINING} --features mfcc --out {{out}}",
        "train {speech} {dev} {bigram} {out}",
        "train.py {speech_data} {lang} {out}",
        {
            "Kaldi's steps": "baseline training",
            "Kaldi's steps, the models alone": "baseline models",
            "mfa train": "{mfa} train {speech}/audio {speech}/lexicon.txt {out}.zip -j {cores}",
        },
        _NO_TUNING,
    ),
    "port": Feature(
        "minutes",
        f"port {_TRAINING} --features mfcc --out {{out}}",
        "port {speech} {dev} {bigram} {out}",
        "port.py --source {mfcc_source} {speech_data} {lang} {out}",
        note=f"With MFCC. {_NO_TUNING} It tries one method.",
    ),
    "port-encoder": Feature("minutes", f"port {_TRAINING} --out {{out}}", "port_encoder {speech} {dev} {bigram} {out}"),
    "source-build": Feature(
        "minutes",
        "source build {languages} --features mfcc --out {out}",
        "source_build {out} {languages}",
        "build_source.py {language_recipes} {out}",
    ),
    "adapt": Feature(
        "minutes",
        "adapt {model} {unheard} --dev {dev} --out {out}",
        "adapt {model} {unheard} {dev} {out}",
        "adapt.py {unheard_data} {lang} {exp} {out}",
        note=_NO_TUNING,
    ),
    "map": Feature(
        "minutes",
        "map {speech} --features mfcc --out {out}",
        "map_phones {speech} {out}",
        "map_phones.py --source {mfcc_source} {speech_data} {lang} --out {out}",
    ),
    "pron": Feature(
        "minutes",
        "pron {speech} --dev {dev} --features mfcc --out {out}",
        "pron {speech} {dev} {out}",
        "pron.py --source {mfcc_source} {speech_data} {dev_data} {lang} {out}",
    ),
    "graph": Feature(
        "words of vocabulary",
        "graph {model} --lm {trigram}/lm.arpa --lexicon {trigram}/lexicon.txt --out {out}",
        "graph {model} {trigram}/lm.arpa {trigram}/lexicon.txt {out}",
        peers={"utils/mkgraph.sh": "bash {kaldi_scripts}/utils/mkgraph.sh {trigram_lang} {model} {out}"},
        note="`mkgraph.sh` is given L and G.",
    ),
    "transcribe": Feature(
        "minutes",
        "transcribe {model} {unheard}",
        "transcribe {model} {unheard}",
        "decode.py {exp}/graph {unheard_data} {exp}/decode",
        note="`steps_py/` starts from features. The job `decode` has the peer.",
    ),
    "transcribe-encoder": Feature(
        "minutes", "transcribe {encoder_model} {unheard}", "transcribe {encoder_model} {unheard}"
    ),
    "align": Feature(
        "minutes",
        "align {synthetic_model} {synthetic} --format textgrid --out {out}",
        "align {synthetic_model} {synthetic}",
        peers={"mfa align": "{mfa} align {synthetic}/audio {synthetic}/lexicon.txt {mfa_model} {out} -j {cores}"},
        note="The speech of `benchmarks.align`, repeated, with models of its training part.",
    ),
    "check": Feature("minutes", "check {speech}", "check {speech}"),
    "score": Feature(
        "words of text",
        "score {scored}/reference.txt {scored}/hypothesis.txt",
        "score {scored}/reference.txt {scored}/hypothesis.txt",
        peers={"compute-wer": "compute-wer --text ark:{scored}/reference.txt ark:{scored}/hypothesis.txt"},
        note="`compute-wer` counts no character errors.",
    ),
    "lm-train": Feature(
        "words of text",
        "lm train {text}/all.txt --out {out}",
        "lm_train {text}/all.txt {out}",
        "lm.py train {text}/all.txt --out {out}",
        {"lmplz": f"{LMPLZ} -T {{out}} --text {{text}}/all.txt"},
        "`lmplz` doesn't normalise the text.",
    ),
    "lm-mix": Feature(
        "words of text",
        "lm mix {halves} --dev {text}/dev.txt --out {out}",
        "lm_mix {text}/dev.txt {out} {halves}",
        "lm.py mix {halves} --dev {text}/dev.txt --out {out}",
    ),
    "g2p-train": Feature(
        "entries",
        "g2p train {entries}/lexicon.txt --out {out}",
        "g2p_train {entries}/lexicon.txt {out}",
        peers={"mfa train_g2p": "{mfa} train_g2p {entries}/lexicon.txt {out}.zip -j {cores}"},
    ),
    "g2p-apply": Feature(
        "entries",
        "g2p apply {g2p} {entries}/words.txt",
        "g2p_apply {g2p} {entries}/words.txt",
        peers={"mfa g2p": "{mfa} g2p {entries}/words.txt {mfa_g2p} {out} -n 1 -j {cores}"},
    ),
    "lid-train": Feature("minutes", "lid train {languages} --out {out}", "lid_train {out} {languages}"),
    "lid-identify": Feature("minutes", "lid identify {identifier} {unheard}", "lid_identify {identifier} {unheard}"),
}
