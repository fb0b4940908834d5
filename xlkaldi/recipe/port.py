"""Training on a recipe's own speech with a source's help."""

from pathlib import Path

from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.recipe.heard import normalizes_variance, source_features
from xlkaldi.recipe.step import StepOptions, TrainingStep
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.methods import SourceParts, method_called
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import Source


def port(
    data: Path,
    lang: Path,
    exp: Path,
    options: StepOptions,
    source: Source,
    method: str = "bootstrap",
    allow_commands: bool = False,
    mapping: MapRequest | None = None,
) -> None:
    """A source with a front end of its own gives first alignments only, from the audio in `wav.scp`."""
    if method == "auto":
        raise InputError("--method", "a step has no dev set to choose on", "Name a method, such as bootstrap")
    chosen = method_called(method, SourceParts.of(source, isinstance(source.model.space.front_end, RecipeFeatures)))
    step = TrainingStep.check(data, lang, exp, options, normalizes_variance(source))
    request = (mapping or MapRequest()).checked(step.lang.inventory.spoken_phones, source)
    to_source_features = source_features(source, step.data, allow_commands)
    step.run(lambda stages: chosen(Transfer.align(stages, source, to_source_features(stages.speech), request)))
