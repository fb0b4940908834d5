from dataclasses import replace

import numpy as np
import pytest

from xlkaldi.acoustic.gmm import mixtures as mixtures_module
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.adapt import mce as mce_module
from xlkaldi.adapt.mce import ClassificationLoss, checked_costs, descended
from xlkaldi.adapt.methods import mce
from xlkaldi.runtime.errors import InputError


@pytest.mark.parametrize("field", ["means", "variances"])
def test_the_gradient_matches_finite_differences(toy_aligned, field, random, monkeypatch):
    monkeypatch.setattr(mixtures_module, "SMALLEST_POSTERIOR", 1e-6)
    monkeypatch.setattr(mce_module, "SMALLEST_PULL", 1e-7)
    model, data = toy_aligned.model, (toy_aligned.speech, toy_aligned.alignments)
    old, count = model.mixtures, len(model.inventory.spoken_phones)
    loss = ClassificationLoss.suited_to(model, *data, random.uniform(0.1, 3, (count, count)))
    new = descended(old, loss.pulls(model, *data), np.full(len(old.weights), 1e6))
    frames = sum(model.inventory.is_speech[each.units].sum() for each in toy_aligned.alignments)
    deviations = np.sqrt(old.variances)
    step = (new.means - old.means) / deviations if field == "means" else np.log(new.variances / old.variances)
    gradient = -1e6 * step * loss.slope / (4 * frames)

    def value(change):
        moved = old.means + change * deviations if field == "means" else old.variances * np.exp(change)
        return loss.value(replace(model, mixtures=replace(old, **{field: moved})), *data)

    for _ in range(2):
        change = 0.005 * (np.sign(gradient) * 0.3 + random.normal(size=gradient.shape))
        assert (value(change) - value(-change)) / 2 == pytest.approx((gradient * change).sum(), rel=0.01)


def test_a_displaced_phone_moves_back(toy_aligned, toy):
    model, inventory = toy_aligned.model, toy_aligned.model.inventory
    units = model.hmms.table.unit[model.hmms.transition_of_pdf][model.mixtures.pdf_of]
    own = np.isin(units, list(inventory.by_phone["a"]))
    displaced = replace(model.mixtures, means=model.mixtures.means + 0.7 * own[:, None])
    start = replace(toy_aligned, model=replace(model, mixtures=displaced))
    moves = mce(start, Lang.build(inventory, toy.lexicon)).model.mixtures.means - displaced.means
    assert moves[own].mean() < -0.02 and abs(moves[~own].mean()) < 0.005


def test_confusions_that_cost_nothing_do_not_push(toy_aligned):
    model, data = toy_aligned.model, (toy_aligned.speech, toy_aligned.alignments)
    phones = model.inventory.spoken_phones
    costs = np.tile(np.array(phones) == "a", (len(phones), 1)).astype(float)
    costs[phones.index("a"), phones.index("i")] = 1
    occupancy = ClassificationLoss.suited_to(model, *data, costs).pulls(model, *data).occupancy
    units = model.hmms.table.unit[model.hmms.transition_of_pdf]
    pushed = {model.inventory.unit(unit).phone for unit in units[model.mixtures.sum_by_pdf(occupancy) < 0]}
    assert "a" in pushed and pushed <= {"a", "i"}


def test_distant_phones_cost_more():
    costs = checked_costs(["p", "b", "a"])
    assert costs[0, 0] == 0 < costs[0, 1] < costs[0, 2] and costs.sum() == pytest.approx(6)


@pytest.mark.parametrize("costs", [np.ones((3, 3)), -np.ones((2, 2)), np.full((2, 2), np.nan)])
def test_unfit_costs_are_refused(costs):
    with pytest.raises(InputError, match="doesn't fit"):
        checked_costs(["p", "a"], costs)
