from dataclasses import replace

import numpy as np
import pytest

from benchmarks.estimators import likelihood_loss, objectives
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.adapt.methods import ADAPTATIONS, adapt_to
from xlkaldi.features.extraction import extract


def test_each_estimator_improves_its_objective(toy_aligned, toy):
    rows = list(objectives(toy_aligned, Lang.build(toy_aligned.model.inventory, toy.lexicon)))
    assert len(rows) == 8 and [name for name, _, before, after in rows if not after < before] == []


@pytest.mark.parametrize("name", [name for name in ADAPTATIONS if name != "mce"])
def test_both_passes_of_a_speaker_adaptive_model_improve(name, toy, toy_recognizer, workspace):
    prior = toy_recognizer.acoustic_model
    speech = extract(toy.corpus("dev"), prior.space.front_end, workspace)
    trained = adapt_to(prior, speech, Lang.build(prior.inventory, toy.lexicon), ADAPTATIONS[name])
    model, plain = trained.model, replace(trained, speech=trained.speech.with_transforms({}))
    assert likelihood_loss(trained, model.mixtures) < likelihood_loss(trained, prior.mixtures)
    assert likelihood_loss(plain, model.unadapted) < likelihood_loss(plain, prior.unadapted)
    assert np.array_equal(model.hmms.probabilities, prior.hmms.probabilities) == (name not in ("map", "mllr-map"))
