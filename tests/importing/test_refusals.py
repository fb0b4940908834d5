import shutil

import numpy as np
import pytest

import xlkaldi as xk


def refused(recipe, message, model="exp/tri", **options):
    with pytest.raises(xk.XlkaldiError, match=message):
        xk.import_source(recipe / model, recipe / "source", **options)
    assert not (recipe / "source").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("conf/mfcc.conf", None, "Give `conf`"),
        ("conf/plp.conf", "", "mfcc.conf or plp.conf. Say which with `conf`"),
        ("conf/mfcc.conf", "--vtln-warp=0.9", "mfcc.conf: .*VTLN"),
        ("conf/mfcc.conf", "--sparkle=1", "mfcc.conf: it sets --sparkle"),
        ("conf/mfcc.conf", "--num-ceps=12", "mfcc.conf: its 12 coefficients don't fit .*final.mat"),
        ("conf/mfcc.conf", "--num-mel-bins=200", "mfcc.conf: .* a mel bin empty"),
        ("conf/mfcc.conf", "--frame-shift=0", "mfcc.conf: --frame-shift is 0"),
        ("conf/mfcc.conf", "--window-type=round", "mfcc.conf: Kaldi's compute-mfcc-feats fails"),
        ("exp/tri/final.mdl", "<TransitionModel> </TransitionModel> <Nnet3>", "final.mdl: this is a neural network"),
        ("exp/tri/final.mdl", "<TransitionModel> <Tuples>", "final.mdl: .* chain model"),
        ("exp/tri/final.mdl", "", "final.mdl: this file is damaged"),
        ("exp/tri/final.lvtln", "", "final.lvtln: .*VTLN"),
        ("exp/tri/final.mat", None, "don't fit .*final.mdl"),
        ("exp/tri/final.mat", "[ 1 2 ]", "final.mat: this gives 1 dimensions"),
        ("exp/tri/final.occs", "[ 1 2 ]", "final.occs: these are not the counts"),
        ("exp/tri/cmvn_opts", "--center=true", "cmvn_opts: it sets --center"),
        ("exp/tri/phones.txt", None, "phones.txt: .* `lang`"),
        ("exp/tri/phones.txt", "<eps> 0\nsil 1", "phones.txt: these are not the .* phones"),
        ("exp/tri/tree", "ContextDependency 5 2 ToPdf CE 0 EndContextDependency ", "tree: its context has width 5"),
    ],
)
def test_a_file_that_cannot_be_followed(foreign, name, content, message):
    if content is None:
        (foreign / name).unlink()
    else:
        (foreign / name).write_text(content)
    refused(foreign, message)


@pytest.mark.parametrize("name", ["tree", "final.alimdl"])
def test_a_file_of_another_stage(foreign, name):
    shutil.copy(foreign / "exp/mono" / name.replace("ali", ""), foreign / "exp/tri" / name)
    refused(foreign, f"{name}: .* from one stage")


@pytest.mark.parametrize("name", ["tree", "final.mdl", "final.mat", "final.occs"])
def test_a_file_cut_short(foreign, name):
    (path := foreign / "exp/tri" / name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    refused(foreign, f"{name}: this file is damaged")


@pytest.mark.parametrize("name", ["tree", "final.mdl"])
def test_a_file_with_garbled_bytes(foreign, name):
    path, random = foreign / "exp/tri" / name, np.random.default_rng(0)
    content = path.read_bytes()
    for at in random.integers(2, min(len(content), 5000), 4):
        path.write_bytes(content[:at] + random.bytes(8) + content[at + 8 :])
        refused(foreign, name)


def test_what_is_not_one_model(foreign, toy_model_folder):
    refused(foreign, "holds 2 models", "exp")
    refused(foreign, "no such file", "nothing")
    refused(foreign, "no alphabet called 'runes'", alphabet="runes")
    refused(foreign, "a recogniser of xlkaldi's", toy_model_folder)
