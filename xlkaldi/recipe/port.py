"""Training on a recipe's own speech with a source's help."""

from dataclasses import replace
from pathlib import Path

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.features.extraction import extract
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.recipe.data_folder import PREPARATION, DataFolder
from xlkaldi.recipe.lang_folder import warn_unless_ipa
from xlkaldi.recipe.step import StepOptions, TrainingStep
from xlkaldi.recipe.tables import require_file
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.methods import Transfer, choose_methods
from xlkaldi.transfer.source import Source


def port(
    data: Path,
    lang: Path,
    exp: Path,
    options: StepOptions,
    source: Source,
    method: str = "bootstrap",
    allow_commands: bool = False,
) -> None:
    """A source with a front end of its own gives first alignments only, from the audio in `wav.scp`."""
    lent = source.model.space.front_end
    shared = isinstance(lent, RecipeFeatures)
    if method == "auto":
        raise InputError("--method", "a step has no dev set to choose on", "Name a method, such as bootstrap")
    chosen = choose_methods(method, same_features=shared)[method]
    step = TrainingStep.check(data, lang, exp, options, isinstance(lent, RecipeFeatures) and lent.normalize_variance)
    warn_unless_ipa(step.lang, lang)
    if shared and lent != step.data.front_end:
        problem = f"this source is of {lent} features and {data} gives {step.data.front_end} ones"
        raise InputError(source.folder, problem, "Use one feature configuration and one --norm-vars for both")
    audio = None if shared else _read_audio(step.data, allow_commands)

    def run(stages: Stages) -> Trained:
        heard = stages.speech if audio is None else extract(audio, lent, stages.speech.workspace)
        return chosen(Transfer(stages, source, heard))

    step.run(run)


def _read_audio(data: DataFolder, allow_commands: bool) -> Corpus:
    """The utterances of `feats.scp`, with their words spelt exactly as the recipe spells them."""
    listing = require_file(data.path / "wav.scp", PREPARATION)
    words = {item.id: item.words for item in data.items}
    corpus = Corpus.read(listing, allow_commands=allow_commands).subset(words).readable()
    return Corpus((replace(each, words=words[each.id]) for each in corpus), corpus.language, corpus.origin)
