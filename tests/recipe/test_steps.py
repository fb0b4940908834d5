"""What the steps write, as Kaldi's programs read it."""

import gzip
import shutil

import numpy as np
import pytest

from xlkaldi.scoring import score


def run(recipe, script, *arguments):
    result = recipe.step(script, *arguments)
    assert result.returncode == 0, result.stderr
    return result


def agreement_with_kaldi(recipe, exp, lang="lang"):
    """The share of frames whose leaf in `ali.*.gz` is the one that Kaldi finds from the folder's other files."""
    ours, kaldis = (
        recipe.kaldi.integers("ali-to-pdf", f"{exp}/final.mdl", alignments)
        for alignments in (f"ark:gunzip -c {exp}/ali.*.gz|", recipe.align(exp, lang))
    )
    assert list(ours) == list(kaldis) == list(recipe.table("train/text"))
    return np.concatenate([ours[key] == kaldis[key] for key in ours]).mean()


def word_error_rate(recipe, exp, lang="lang"):
    run(recipe, "decode.py", recipe.make_graph(exp, lang), "test", f"{exp}/decode")
    return score(recipe.table("test/text"), recipe.table(f"{exp}/decode/hyp.txt")).wer


@pytest.mark.parametrize("until", ["mono", "tri", "lda", "sat"])
def test_kaldi_repeats_the_alignments_of_each_stage(recipe, until):
    run(recipe, "train.py", "--until", until, "--norm-vars", "train", "lang", "exp")
    assert (recipe / "exp/cmvn_opts").read_text() == "--norm-vars=true\n"
    assert (recipe / "exp/final.mat").exists() == (until in ("lda", "sat"))
    assert (recipe / "exp/trans.1").exists() == (recipe / "exp/final.alimdl").exists() == (until == "sat")
    assert agreement_with_kaldi(recipe, "exp") > 0.9


def test_alignments_spell_the_transcripts(recipe):
    phones = recipe.kaldi.integers("ali-to-phones", "sat/final.mdl", "ark:gunzip -c sat/ali.1.gz|")
    names = list(recipe.table("lang/phones.txt"))
    for key, words in recipe.table("train/text").items():
        assert "".join(names[n].split("_")[0] for n in phones[key] if names[n] != "sil") == "".join(words)


def test_transforms_raise_the_likelihood(recipe):
    def likelihood(adapted):
        features = recipe.features("sat", adapted=adapted)
        scores = recipe.kaldi.matrices("gmm-compute-likes", "sat/final.mdl", features)
        return np.concatenate([scores[key][np.arange(len(own)), own] for key, own in leaves.items()]).mean()

    leaves = recipe.kaldi.integers("ali-to-pdf", "sat/final.mdl", "ark:gunzip -c sat/ali.1.gz|")
    assert likelihood(adapted=True) > likelihood(adapted=False) + 1


def test_each_job_gets_its_own_utterances_and_speakers(recipe):
    lines = (recipe / "train/utt2spk").read_text().splitlines(keepends=True)
    for job in (1, 2):
        (recipe / f"train/split2/{job}").mkdir(parents=True)
        members = [line for line in lines if line.endswith("s01\n") == (job == 1)]
        (recipe / f"train/split2/{job}/utt2spk").write_text("".join(members))
    run(recipe, "train.py", "--nj", 2, "--ali-dir", "sat", "train", "lang", "exp")
    assert (recipe / "exp/num_jobs").read_text() == "2\n"
    for job in (1, 2):
        members = recipe.table(f"train/split2/{job}/utt2spk")
        assert list(recipe.kaldi.integers("copy-int-vector", f"ark:gunzip -c exp/ali.{job}.gz|")) == list(members)
        speakers = sorted({speaker for (speaker,) in members.values()})
        assert list(recipe.kaldi.matrices("copy-matrix", f"ark:exp/trans.{job}")) == speakers


@pytest.mark.parametrize(("options", "expected"), [([], "true"), (["--no-norm-vars"], "false")])
def test_kaldis_alignments_start_training_and_pass_their_cmvn_on(recipe, options, expected):
    recipe.align("sat")
    shutil.copytree(recipe / "sat", recipe / "ali")
    (recipe / "ali/ali.1.gz").write_bytes(gzip.compress((recipe / "own.ali").read_bytes()))
    (recipe / "ali/cmvn_opts").write_text("--norm-vars=true --skip-dims=0\n")
    (recipe / "ali/splice_opts").write_text("--left-context=1 --right-context=1\n")
    result = run(recipe, "train.py", *options, "--ali-dir", "ali", "--until", "lda", "train", "lang", "exp")
    assert "does without --skip-dims=0" in result.stderr
    assert (recipe / "exp/cmvn_opts").read_text() == f"--norm-vars={expected}\n"
    assert agreement_with_kaldi(recipe, "exp") > 0.9


def test_training_again_leaves_no_stale_transforms_and_keeps_other_files(recipe):
    (recipe / "sat/notes").write_text("mine")
    run(recipe, "train.py", "--until", "mono", "--num-gauss", 300, "train", "lang", "sat")
    assert not any((recipe / "sat" / name).exists() for name in ("trans.1", "final.mat", "final.alimdl"))
    assert (recipe / "sat/notes").read_text() == "mine"
    assert 150 < int(recipe.kaldi.run("gmm-info", "sat/final.mdl").split()[-1]) <= 300


def test_a_lang_without_word_positions(recipe, toy):
    recipe.make_lang("plain", toy.lexicon, positions=False)
    run(recipe, "train.py", "train", "plain", "exp")
    assert agreement_with_kaldi(recipe, "exp", "plain") > 0.9
    assert word_error_rate(recipe, "exp", "plain") < 10


def test_port_from_a_source_with_its_own_front_end(recipe, toy_source):
    run(recipe, "port.py", "--source", toy_source.folder, "train", "lang", "exp")
    assert agreement_with_kaldi(recipe, "exp") > 0.9
    assert word_error_rate(recipe, "exp") < 10


def test_a_map_of_the_recipes_phones_goes_back_into_port(recipe, toy_source):
    table = run(recipe, "map_phones.py", "--source", toy_source.folder, "--method", "kl", "train", "lang").stdout
    assert "\n/a/\t/a/\t" in table
    (recipe / "map.tsv").write_text(table.replace("\n/a/\t/a/", "\n/a/\t/ʘ/"), "utf-8")
    refused = recipe.step("port.py", "--source", toy_source.folder, "--map", "map.tsv", "train", "lang", "exp")
    assert "the source has no /ʘ/" in refused.stderr


def test_port_from_a_source_on_the_recipes_features(recipe, toy_source_languages):
    folders = []
    for language in toy_source_languages:
        name = language.folder.name
        recipe.make_data(f"{name}/train", language.corpus())
        folders += [f"{name}/train", recipe.make_lang(f"{name}/lang", language.lexicon)]
    assert "north/train, south/train" in run(recipe, "build_source.py", "--norm-vars", *folders, "source").stdout
    (recipe / "train/wav.scp").unlink()
    for method in ("bootstrap", "sce", "ts-ctm-augmented", "pool-map"):
        run(recipe, "port.py", "--source", "source", "--method", method, "train", "lang", method)
        assert agreement_with_kaldi(recipe, method) > 0.9
        assert word_error_rate(recipe, method) < 10
    refused = recipe.step("port.py", "--source", "source", "--no-norm-vars", "train", "lang", "exp")
    assert refused.stderr.startswith("error: source: this source is of")
