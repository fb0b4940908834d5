"""A bad folder gives an error that names the file."""

import gzip
import os
from pathlib import Path

import pytest

from xlkaldi.recipe.decode import decode
from xlkaldi.recipe.training import StepOptions, train
from xlkaldi.runtime.errors import InputError

DATA, LANG, ALI, EXP = map(Path, ("train", "lang", "sat", "exp"))
NEEDED = [
    *(f"train/{name}" for name in ("feats.scp", "cmvn.scp", "utt2spk", "text")),
    *(f"lang/{name}" for name in ("phones.txt", "words.txt", "topo", "oov.int", "L_disambig.fst")),
    *(f"lang/phones/{name}.int" for name in ("silence", "optional_silence", "disambig", "align_lexicon")),
    *(f"sat/{name}" for name in ("final.mdl", "ali.1.gz", "num_jobs", "phones.txt")),
]


def refusal(**options):
    with pytest.raises(InputError) as caught:
        train(DATA, LANG, EXP, StepOptions(**options), ali=ALI)
    assert not (EXP / "final.mdl").exists()
    return str(caught.value)


def edit(name, old, new):
    content = Path(name).read_text("utf-8")
    assert old in content
    Path(name).write_text(content.replace(old, new), "utf-8")


@pytest.mark.parametrize("name", NEEDED)
@pytest.mark.parametrize("content", [None, b"", b"some other words\n", b"\0B\xff\xfe"], ids=repr)
def test_a_missing_or_foreign_file(recipe, name, content):
    Path(name).unlink()
    if content is not None:
        Path(name).write_bytes(content)
    assert refusal().startswith("sat:" if (name, content) == ("sat/ali.1.gz", b"") else name)


@pytest.mark.parametrize(
    "name", ["lang/topo", "lang/L_disambig.fst", "sat/final.mdl", "sat/ali.1.gz", "train/cmvn.ark"]
)
@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
def test_a_file_cut_short(recipe, name, share):
    os.truncate(name, int(Path(name).stat().st_size * share))
    assert name in refusal()


def test_features_cut_short(recipe):
    os.truncate("train/feats.ark", 10_000)
    assert refusal().startswith("train/feats.scp: the matrix of")


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("train/feats.scp", "feats.ark", "moved.ark", "train/moved.ark, which is missing"),
        ("train/feats.scp", "\n", "1\n", "cut short or damaged"),
        ("train/feats.scp", "\n", "[0:49]\n", "frames here and 50 in feats.scp"),
        ("train/feats.scp", "\n", "[:,0:5]\n", "no statistics of 6-dimensional features"),
        ("train/feats.scp", "\n", " |\n", "a command"),
        ("train/feats.scp", "\n", " |[0:5]\n", "a command"),
        ("train/text", " ", " x", "words are in lang/words.txt"),
        ("sat/phones.txt", "a_B", "A_B", "not the phones of lang"),
        ("lang/phones/silence.int", "\n", "0\n", "don't fit"),
        ("lang/topo", "<ForPhones> 1 ", "<ForPhones> ", "not those of phones.txt"),
    ],
)
def test_files_that_disagree(recipe, name, old, new, expected):
    edit(name, old, new)
    assert expected in refusal()


def test_the_lexicon_fst_of_another_folder(recipe, toy):
    other = recipe.make_lang("other", toy.lexicon.restricted_to(list(toy.lexicon)[:20]))
    (other / "L_disambig.fst").replace("lang/L_disambig.fst")
    assert refusal().startswith("lang/L_disambig.fst: its phones or words")


def test_alignments_of_another_model(recipe):
    Path("sat/ali.1.gz").write_bytes(gzip.compress(b"utterance 1 99999\n"))
    assert "not of the final.mdl" in refusal()


def test_a_bad_frame_shift(recipe):
    Path("train/frame_shift").write_text("10\n")
    assert refusal().startswith("train/frame_shift")


def test_jobs_that_cannot_be_split(recipe):
    assert "Give --nj 3 or less" in refusal(jobs=4)
    assert "no utils/split_data.sh" in refusal(jobs=2)


def test_a_stock_exp_folder_is_kept(recipe):
    EXP.mkdir()
    (EXP / "tree").write_text("theirs")
    assert "Choose another output folder" in refusal()
    assert (EXP / "tree").read_text() == "theirs"


def test_decoding_with_an_old_graph_or_other_features(recipe, toy):
    graph = recipe.make_graph("sat")
    with pytest.raises(InputError, match="differ in size"):
        decode(graph, recipe.make_data("short", toy.corpus("dev"), cepstra=10), ALI / "decode")
    os.utime(graph / "HCLG.fst", (0, 0))
    with pytest.raises(InputError, match="not made for the model"):
        decode(graph, Path("test"), ALI / "decode")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train.py nowhere lang exp", "nowhere/feats.scp: this file is missing"),
        ("train.py --until mono --ali-dir sat train lang exp", "--until"),
        ("port.py --source sat train lang exp", "sat: this is not an xlkaldi source"),
        ("build_source.py train lang test source", "test: this data folder has no lang folder"),
        ("decode.py lang test sat/decode", "lang/HCLG.fst: this file is missing"),
    ],
)
def test_a_script_prints_one_line(recipe, command, expected):
    result = recipe.step(*command.split())
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"error: {expected}")
