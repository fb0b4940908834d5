import random

import pytest

from benchmarks.faults import Trial
from tests.conftest import CHECKOUT
from xlkaldi.recipe.training import adapt
from xlkaldi.runtime.errors import InputError


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", ["train.py --until mono train lang", "adapt.py test lang sat", "build_source.py test lang"]
)
def test_a_step_survives_kills_and_a_rival(recipe, step):
    script, *arguments = step.split()
    trial = Trial([str(CHECKOUT / "steps_py" / script), *arguments], recipe / "trial")
    assert [*trial.first_run(), *trial.kills_then_rivals(2, random.Random(0))] == []


def test_a_model_is_not_used_with_a_file_that_is_not_its_own(recipe):
    (recipe / "sat/network.bin").write_bytes(b"another model's")
    with pytest.raises(InputError, match="not part of"):
        adapt(recipe / "test", recipe / "lang", recipe / "sat", recipe / "adapted")
