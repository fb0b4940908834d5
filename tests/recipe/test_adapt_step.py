import pytest

from tests.recipe.test_steps import agreement_with_kaldi, run, word_error_rate
from xlkaldi.recipe.training import adapt
from xlkaldi.runtime.errors import InputError


def test_kaldi_can_use_the_adapted_model(recipe):
    run(recipe, "adapt.py", "--method", "mllr-map", "train", "lang", "sat", "exp")
    assert (recipe / "exp/tree").read_bytes() == (recipe / "sat/tree").read_bytes()
    assert abs(recipe.kaldi.gaussians("exp/final.mdl")[1] - recipe.kaldi.gaussians("sat/final.mdl")[1]).max() > 0.01
    assert agreement_with_kaldi(recipe, "exp") > 0.9
    assert word_error_rate(recipe, "exp") < 15


def test_folders_that_do_not_go_together_are_refused(recipe, toy):
    assert "the model to adapt" in recipe.step("adapt.py", "train", "lang", "sat", "sat").stderr
    narrow, plain = recipe.make_data("narrow", toy.corpus("test"), 10), recipe.make_lang("plain", toy.lexicon, False)
    for data, lang, message in [
        (narrow, recipe / "lang", "differ in size"),
        (recipe / "test", plain, "not the phones"),
    ]:
        with pytest.raises(InputError, match=message):
            adapt(data, lang, recipe / "sat", recipe / "exp")
