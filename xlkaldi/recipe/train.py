"""Training on a recipe's own speech alone."""

from dataclasses import replace
from pathlib import Path

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.features.space import FeatureSpace
from xlkaldi.recipe.ali_folder import AliFolder, normalizes_variance
from xlkaldi.recipe.lang_folder import check_same_phones
from xlkaldi.recipe.step import StepOptions, TrainingStep
from xlkaldi.runtime.errors import InputError

STAGES = ("mono", "tri", "lda", "sat")


def train(data: Path, lang: Path, exp: Path, options: StepOptions, until: str = "sat", ali: Path | None = None) -> None:
    """Train up to the stage `until`, from scratch or, skipping monophones, from the alignments in `ali`."""
    possible = STAGES[1:] if ali else STAGES
    if until not in possible:
        problem = f"{until!r} is not a stage" + (" that follows --ali-dir" if ali else "")
        raise InputError("--until", problem, f"Use one of {', '.join(possible)}")
    step = TrainingStep.check(data, lang, exp, options, ali is not None and normalizes_variance(ali))
    if ali:
        check_same_phones(ali, lang)
    earlier = AliFolder.read(ali, step.lang.inventory) if ali else None

    def method(stages: Stages) -> Trained:
        if earlier:
            deltas = stages.speech.in_space(FeatureSpace(stages.speech.front_end))
            trained = stages.new_tree(deltas, earlier.alignments_of(deltas), leaves=0)
        elif until == "mono" and options.gaussians:
            settings = replace(stages.settings, monophone_gaussians=options.gaussians)
            trained = replace(stages, settings=settings).monophones()
        else:
            trained = stages.monophones()
        for stage in (stages.triphones, stages.lda_mllt, stages.sat)[: STAGES.index(until)]:
            trained = stage(trained)
        return trained

    step.run(method)
