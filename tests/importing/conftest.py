"""Small models that Kaldi's own programs train, in a recipe's layout."""

import json
import shutil
import zipfile

import numpy as np
import pytest

from tests.recipe.conftest import Recipe, write_rows
from xlkaldi.features.extraction import extract
from xlkaldi.runtime.workspace import open_workspace

MFCC = "--use-energy=false  # as in most recipes\n--dither=0\n"
SPLICE = "--left-context=2 --right-context=1"


def our_frames(corpus, front_end, space=None):
    with open_workspace(1) as workspace:
        speech = extract(corpus, front_end, workspace)
        shards = (speech.in_space(space) if space else speech).shards
        return {key: frames for shard in shards for key, frames in zip(shard.ids, shard.utterances(), strict=True)}


def compute_features(recipe, data, kind="mfcc", pitch=False):
    run, audio, listed = recipe.kaldi.run, f"scp:{data}/wav.scp", f"ark,scp:{data}/feats.ark,{data}/feats.scp"
    run(f"compute-{kind}-feats", f"--config=conf/{kind}.conf", audio, "ark:cepstra.ark" if pitch else listed)
    if pitch:
        run("compute-and-process-kaldi-pitch-feats", "--config=conf/pitch.conf", audio, "ark:pitch.ark")
        run("paste-feats", "--length-tolerance=2", "ark:cepstra.ark", "ark:pitch.ark", listed)
    statistics = f"ark,scp:{data}/cmvn.ark,{data}/cmvn.scp"
    run("compute-cmvn-stats", f"--spk2utt=ark:{data}/spk2utt", f"scp:{data}/feats.scp", statistics)


def _estimate(recipe, exp, frames, gaussians):
    run, model = recipe.kaldi.run, f"{exp}/final.mdl"
    run("gmm-acc-stats-ali", model, frames, "ark:own.ali", "accs")
    options = [f"--mix-up={gaussians}", "--min-gaussian-occupancy=3", f"--write-occs={exp}/final.occs"]
    run("gmm-est", *options, model, "accs", model)


def _new_exp(recipe, name):
    (exp := recipe / name).mkdir(parents=True)
    shutil.copy(recipe / "lang/phones.txt", exp)
    (exp / "cmvn_opts").write_text("\n")
    return exp


def _train_monophones(recipe, phone_sets):
    run, exp = recipe.kaldi.run, _new_exp(recipe, "exp/mono")
    frames, model, tree = recipe.features("exp/mono"), exp / "final.mdl", exp / "tree"
    run("gmm-init-mono", f"--shared-phones={phone_sets}", f"--train-feats={frames}", "lang/topo", 39, model, tree)
    recipe.align("exp/mono")
    run("align-equal-compiled", "ark:graphs.ark", frames, "ark:own.ali")
    scales = ["--acoustic-scale=0.1", "--self-loop-scale=0.1", "--beam=20"]
    for _ in range(8):
        _estimate(recipe, exp, frames, 0)
        run("gmm-align-compiled", *scales, model, "ark:graphs.ark", frames, "ark:own.ali")


def _train_triphones(recipe, phone_sets):
    """On LDA features with an offset, and with a first-pass model."""
    run, exp, mono = recipe.kaldi.run, _new_exp(recipe, "exp/tri"), "exp/mono/final.mdl"
    (exp / "splice_opts").write_text(SPLICE)
    run("splice-feats", *SPLICE.split(), "ark:normal.ark", "ark:spliced.ark")
    run("ali-to-post", "ark:own.ali", "ark:own.post")
    run("acc-lda", mono, "ark:spliced.ark", "ark:own.post", "lda.acc")
    run("est-lda", "--dim=20", exp / "final.mat", "lda.acc")
    matrix = recipe.kaldi.parse_matrix(run("copy-matrix", "--binary=false", exp / "final.mat", "-"))
    write_matrix(exp / "final.mat", np.column_stack([matrix, np.linspace(-3, 3, 20)]))
    frames, model, tree = recipe.features("exp/tri"), exp / "final.mdl", exp / "tree"
    run("acc-tree-stats", mono, frames, "ark:own.ali", "tree.acc")
    run("compile-questions", "lang/topo", phone_sets, "questions")
    (recipe / "roots").write_text("".join(f"shared split {ids}\n" for ids in phone_sets.read_text().splitlines()))
    run("build-tree", "--max-leaves=120", "--thresh=50", "tree.acc", "roots", "questions", "lang/topo", tree)
    run("gmm-init-model", tree, "tree.acc", "lang/topo", model)
    run("convert-ali", mono, model, tree, "ark:own.ali", "ark:converted.ali")
    (recipe / "converted.ali").replace(recipe / "own.ali")
    for gaussians in (200, 0, 0):
        _estimate(recipe, exp, frames, gaussians)
    shutil.copy(model, exp / "final.alimdl")


def write_matrix(path, matrix):
    path.write_text(" [\n" + "\n".join(" ".join(map(str, row)) for row in matrix.tolist()) + " ]\n")


@pytest.fixture(scope="session")
def kaldi_recipe(toy, tmp_path_factory):
    """Has `conf`, `lang`, `train`, `exp/mono` and `exp/tri`, whose alignments are `own.ali`."""
    recipe = Recipe(tmp_path_factory.mktemp("foreign"))
    (recipe / "conf").mkdir()
    (recipe / "conf/mfcc.conf").write_text(MFCC)
    recipe.write_tables("train", toy.corpus("train"))
    recipe.make_lang("lang", toy.lexicon)
    compute_features(recipe, "train")
    by_phone = {}
    for name, (number,) in recipe.table("lang/phones.txt").items():
        if name[0] not in "<#":
            by_phone.setdefault(name.partition("_")[0], []).append(number)
    write_rows(recipe / "sets.int", by_phone.values())
    _train_monophones(recipe, recipe / "sets.int")
    _train_triphones(recipe, recipe / "sets.int")
    return recipe


@pytest.fixture
def empty_recipe(tmp_path):
    return Recipe(tmp_path)


@pytest.fixture
def foreign(kaldi_recipe, tmp_path):
    """A copy of the recipe's models and configuration, to change."""
    for name in ("conf", "lang", "exp"):
        shutil.copytree(kaldi_recipe / name, tmp_path / "recipe" / name)
    return Recipe(tmp_path / "recipe")


@pytest.fixture
def mfa_zip(kaldi_recipe, toy, tmp_path):
    """The monophones in MFA's packing, with any `others` by their names in the zip."""

    def pack(others=None, version="3.2.0", **features):
        meta = {"phones": list(map(str, toy.lexicon.phones)), "version": version, "features": features}
        members = {f"toy/{path.name}": path.read_bytes() for path in (kaldi_recipe / "exp/mono").iterdir()}
        with zipfile.ZipFile(tmp_path / "toy.zip", "w") as archive:
            for name, content in (members | {"toy/meta.json": json.dumps(meta)} | (others or {})).items():
                if content is not None:
                    archive.writestr(name, content)
        return tmp_path / "toy.zip"

    return pack
