"""Models that Kaldi's own scripts train. `$KALDI_ROOT` names a Kaldi checkout."""

import numpy as np

import xlkaldi as xk
from tests.recipe.test_stock_scripts import SMALL, pytestmark, shell  # noqa: F401


def test_every_stage_recognises_its_own_language(shell, empty_recipe, toy, word_error_rate):  # noqa: F811
    shell(f"""
        steps/train_mono.sh --nj 1 --num-iters 12 --totgauss 300 train lang exp/mono
        steps/train_deltas.sh {SMALL} 150 400 train lang exp/mono exp/tri
        steps/train_lda_mllt.sh {SMALL} --mllt-iters 2 150 400 train lang exp/tri exp/lda
        steps/train_sat.sh {SMALL} --fmllr-iters 2 150 400 train lang exp/lda exp/sat
    """)
    lm = xk.lm.train(toy.corpus("train").sentences, order=2)
    for stage in ("mono", "tri", "lda", "sat"):
        source = xk.import_source(empty_recipe / "exp" / stage, empty_recipe / "source")
        assert (source.model.unadapted is not None) == (stage == "sat")
        assert np.isclose(sum(source.phone_seconds.values()), toy.corpus("train").seconds, rtol=0.05)
        assert word_error_rate(xk.port(None, toy.lexicon, source=source, lm=lm), toy.corpus("test")) < 15
