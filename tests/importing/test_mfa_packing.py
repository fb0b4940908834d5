"""MFA's zip and metadata, around a model of Kaldi's programs."""

import json
import zipfile

import pytest

import xlkaldi as xk
from xlkaldi.features.cepstra import Cmvn


def test_a_zip_and_its_folder_give_one_source(mfa_zip, toy, tmp_path):
    archive = mfa_zip(high_frequency=7000, snip_edges=False, uses_speaker_adaptation=True)
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(tmp_path / "unpacked")
    zipped, unpacked = (xk.import_source(path, tmp_path / "out") for path in (archive, tmp_path / "unpacked"))
    assert zipped.model.space.front_end == unpacked.model.space.front_end
    assert zipped.phone_seconds == unpacked.phone_seconds and zipped.languages == unpacked.languages == ("toy",)
    options = zipped.model.space.front_end.options
    assert [options[name] for name in ("high-freq", "snip-edges", "use-energy")] == [7000, False, False]
    assert set(zipped.spoken_seconds) == set(map(str, toy.lexicon.phones)) and zipped.model.unadapted


@pytest.mark.parametrize(
    ("version", "cepstra", "slope", "skipped"),
    [("2.0.6", 10, True, ()), ("2.1.0", 10, True, (10, 11, 12)), ("3.2.0", 11, False, (11, 12))],
)
def test_pitch(mfa_zip, tmp_path, version, cepstra, slope, skipped):
    archive = mfa_zip(version=version, use_pitch=True, use_voicing=True, num_coefficients=cepstra)
    front_end = xk.import_source(archive, tmp_path / "out").model.space.front_end
    assert (front_end.pitch["add-delta-pitch"], front_end.pitch["max-f0"]) == (slope, 800)
    assert front_end.cmvn == Cmvn(skipped=skipped)


def test_counts_lose_their_smoothing(mfa_zip, kaldi_recipe, tmp_path):
    first, _, _, _, second = list(kaldi_recipe.table("lang/phones.txt"))[1:6]
    counts = {first: {"0": 102, "1": 52, "2": 2}, second: {"3": 2, "4": 2, "5": 2}}
    source = xk.import_source(mfa_zip({"toy/phone_pdf.counts": json.dumps(counts)}), tmp_path / "out")
    assert source.spoken_seconds == pytest.approx({first.removesuffix("_B"): 1.5}, abs=1e-3)


def test_nothing_of_a_zip_is_written(mfa_zip, tmp_path):
    archive = mfa_zip(dict.fromkeys(["../escaped", "toy/../../escaped", str(tmp_path / "escaped")], "text"))
    xk.import_source(archive, tmp_path / "deep/out")
    assert not [*tmp_path.rglob("escaped"), *tmp_path.parent.glob("escaped")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"type": "plp"}, "meta.json: its features are not MFCC"),
        ({"uses_voiced": True}, "meta.json: its features are not MFCC of every frame"),
        ({"warp": 0.9}, "meta.json: the feature option 'warp'"),
        ({"sample_frequency": 22050}, "meta.json: .* 16 kHz"),
        ({"num_coefficients": 12}, "meta.json: its features don't fit"),
        ({"num_mel_bins": [3]}, "meta.json: .* is not a value"),
        ({"others": {"toy/meta.json": "{"}}, "meta.json: this is not a JSON object"),
        ({"others": {"toy/meta.json": None, "toy/meta.yaml": ""}}, "meta.yaml: .* MFA 2 or 3"),
        ({"others": {"toy/phones.txt": None}}, "phones.txt: this file is missing"),
        ({"others": {"toy/final.mdl": None}}, "toy.zip: there is no final.mdl"),
        ({"others": {"toy/phone_pdf.counts": '{"sil": {"999": 1}}'}}, "phone_pdf.counts: these are not"),
    ],
)
def test_refusals(mfa_zip, tmp_path, changes, message):
    with pytest.raises(xk.XlkaldiError, match=message):
        xk.import_source(mfa_zip(**changes), tmp_path / "out")


def test_a_zip_cut_short(mfa_zip, tmp_path):
    (archive := mfa_zip()).write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(xk.XlkaldiError, match="nor a whole zip"):
        xk.import_source(archive, tmp_path / "out")
