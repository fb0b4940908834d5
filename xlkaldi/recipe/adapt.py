"""Adapting the model of an `exp` folder to a recipe's speech."""

from pathlib import Path

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.adapt.methods import DEFAULT_ADAPTATION, adapt_to, choose_adaptation
from xlkaldi.recipe.exp_folder import EXP_FOLDER
from xlkaldi.recipe.lang_folder import check_same_phones
from xlkaldi.recipe.step import StepOptions, TrainingStep
from xlkaldi.runtime.errors import InputError


def adapt(data: Path, lang: Path, prior: Path, exp: Path, method: str = DEFAULT_ADAPTATION, jobs: int = 1) -> None:
    adaptation = choose_adaptation(method)
    with EXP_FOLDER.reading(prior):
        model = AcousticModel.read(prior)
    step = TrainingStep.check(
        data, lang, exp, StepOptions(jobs), model.space.front_end.settings()["normalize_variance"]
    )
    step.data.check_features(model.space.front_end, prior)
    check_same_phones(prior, lang)
    if step.lang.inventory.state_counts.tolist() != model.inventory.state_counts.tolist():
        raise InputError(lang / "topo", f"this is not the topology of {prior}", "Use one lang folder for both")
    step.run(lambda stages: adapt_to(model, stages.speech, step.lang, adaptation))
