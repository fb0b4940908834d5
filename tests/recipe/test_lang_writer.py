"""The slow tests need `$KALDI_ROOT`, a Kaldi checkout that need not be compiled."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import xlkaldi as xk
from xlkaldi import pynini
from xlkaldi.kaldi.graphs import read_fst
from xlkaldi.kaldi.loader import programs_folder


def test_a_foreign_folder_is_read_by_its_phones_names(empty_recipe, toy):
    lang = empty_recipe.make_lang("lang", toy.lexicon, positions=False)
    first_variants = xk.Lexicon({word: variants[:1] for word, variants in toy.lexicon.items()})
    assert xk.read_lexicon_and_grammar(lang) == (first_variants, None)
    (lang / "G.txt").write_text("0 0 1 1\n0 0 2 2\n0\n")
    empty_recipe.kaldi.run("fstcompile", lang / "G.txt", lang / "G.fst")
    assert xk.read_lexicon_and_grammar(lang)[1].main.vocabulary == (next(iter(toy.lexicon)),)


@pytest.mark.slow
@pytest.mark.skipif("KALDI_ROOT" not in os.environ, reason="KALDI_ROOT is not set")
@pytest.mark.parametrize("kind", ["trigram", "slot", "pynini"])
def test_kaldi_validates_the_folder_and_makes_our_graph_of_it(toy, toy_recognizer, tmp_path, kind):
    corpus = toy.corpus("test")
    texts, word = [" ".join(words) for words in corpus.sentences], corpus.sentences[0][0]
    with_slot = xk.lm.train([["$x" if each == word else each for each in words] for words in corpus.sentences])
    changes = {
        "trigram": {"add": xk.Lexicon({"homophone": toy.lexicon[word]})},
        "slot": {"grammar": with_slot, "slots": {"$x": [word, texts[1]]}},
        "pynini": {"grammar": pynini.union(*texts)},
    }
    ours = toy_recognizer.edited(**changes[kind])
    ours.save(tmp_path / "model")
    xk.write_lang(ours, tmp_path / "lang")
    (tmp_path / "utils").symlink_to(Path(os.environ["KALDI_ROOT"]).absolute() / "egs/wsj/s5/utils")
    (tmp_path / "path.sh").write_text(f'export PATH="{programs_folder()}:$PATH" LC_ALL=C\n')
    commands = ". ./path.sh; utils/validate_lang.pl lang; utils/mkgraph.sh lang model graph"
    done = subprocess.run(["bash", "-ec", commands], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "SUCCESS [validating" in done.stdout, done.stdout + done.stderr
    stock = ours.with_graph(replace(ours.graph, fst=read_fst(tmp_path / "graph/HCLG.fst"), word_penalty=0))
    expected, found = ([each.nbest(1)[0] for each in recognizer.lattices(corpus)] for recognizer in (ours, stock))
    assert [each.words for each in found] == [each.words for each in expected]
    assert [each.cost for each in found] == pytest.approx([each.cost for each in expected], abs=0.05)
