"""The steps between Kaldi's own scripts. `$KALDI_ROOT` names a Kaldi checkout, which need not be compiled."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import CHECKOUT
from xlkaldi import lm
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.scoring import score

pytestmark = [pytest.mark.slow, pytest.mark.skipif("KALDI_ROOT" not in os.environ, reason="KALDI_ROOT is not set")]

SMALL = "--num-iters 6 --realign-iters 3"


@pytest.fixture(params=["true", "false"], ids=["positions", "no-positions"])
def shell(request, empty_recipe, toy):
    """Runs commands in a recipe that has features and a lang folder."""
    recipe, scripts = empty_recipe, Path(os.environ["KALDI_ROOT"]).absolute() / "egs/wsj/s5"
    path = [Path(sys.executable).parent, programs_folder(), scripts / "utils", os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, path)), "LC_ALL": "C", "PYTHONPATH": str(CHECKOUT)}

    def run(commands):
        done = subprocess.run(
            ["bash", "-exo", "pipefail", "-c", commands], cwd=recipe.root, env=environment, capture_output=True
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")

    for name, folder in {"steps": scripts, "utils": scripts, "steps_py": CHECKOUT}.items():
        (recipe / name).symlink_to(folder / name)
    for part in ("train", "test"):
        recipe.write_tables(part, toy.corpus(part))
    toy.lexicon.write(recipe / "dict/lexicon.txt")
    lm.train(toy.corpus("train").sentences, order=2).write(recipe / "lm.arpa")
    run(f"""
        mkdir conf; touch path.sh dict/extra_questions.txt; echo --use-energy=false >conf/mfcc.conf
        cut -f2 dict/lexicon.txt | tr ' ' '\\n' | sort -u >dict/nonsilence_phones.txt
        echo '<unk> spn' >>dict/lexicon.txt
        echo sil | tee dict/optional_silence.txt >dict/silence_phones.txt; echo spn >>dict/silence_phones.txt
        utils/prepare_lang.sh --position-dependent-phones {request.param} dict '<unk>' lang_tmp lang
        arpa2fst --disambig-symbol='#0' --read-symbol-table=lang/words.txt lm.arpa lang/G.fst
        for part in train test; do steps/make_mfcc.sh --nj 1 $part; steps/compute_cmvn_stats.sh $part; done
    """)
    return run


def stock_error_rate(shell, recipe, exp, script):
    shell(f"""
        utils/mkgraph.sh lang {exp} {exp}/graph
        steps/{script} --nj 1 --skip-scoring true {exp}/graph test {exp}/test
        lattice-best-path --acoustic-scale=0.08 'ark:gunzip -c {exp}/test/lat.1.gz|' ark,t:- |
            utils/int2sym.pl -f 2- lang/words.txt >{exp}/test/words
    """)
    return score(recipe.table("test/text"), recipe.table(f"{exp}/test/words")).wer


def test_train_between_stock_stages(shell, empty_recipe):
    shell(f"""
        steps/train_mono.sh --nj 2 --num-iters 12 --totgauss 200 --cmvn-opts --norm-vars=true train lang mono
        steps/align_si.sh --nj 2 train lang mono mono_ali
        steps_py/train.py --nj 2 --ali-dir mono_ali --until tri train lang tri
        steps/align_si.sh --nj 2 train lang tri tri_ali
        steps_py/train.py --nj 2 --ali-dir tri_ali --until lda train lang lda
        steps/align_fmllr.sh --nj 2 train lang lda lda_ali
        steps_py/train.py --nj 2 --ali-dir lda_ali train lang sat
        steps/train_sat.sh {SMALL} 100 200 train lang sat stock
    """)
    assert "--norm-vars=true" in (empty_recipe / "stock/cmvn_opts").read_text()
    for exp, script in {"tri": "decode", "lda": "decode", "sat": "decode_fmllr", "stock": "decode_fmllr"}.items():
        assert stock_error_rate(shell, empty_recipe, exp, f"{script}.sh") < 10, exp


def test_stock_stages_follow_monophones_and_port(shell, empty_recipe, toy_source):
    shell(f"""
        steps_py/train.py --until mono train lang mono
        steps/train_deltas.sh {SMALL} 100 200 train lang mono tri
        steps_py/port.py --nj 2 --source {toy_source.folder} train lang ported
        steps/align_fmllr.sh --nj 2 train lang ported ported_ali
        steps/train_sat.sh {SMALL} 100 200 train lang ported stock
    """)
    for exp, script in {"mono": "decode", "tri": "decode", "ported": "decode_fmllr", "stock": "decode_fmllr"}.items():
        assert stock_error_rate(shell, empty_recipe, exp, f"{script}.sh") < 10, exp
    shell("steps_py/decode.py ported/graph test ported/ours")
    assert score(empty_recipe.table("test/text"), empty_recipe.table("ported/ours/hyp.txt")).wer < 10
