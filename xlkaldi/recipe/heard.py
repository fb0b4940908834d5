"""A recipe's speech as a source hears it."""

from collections.abc import Callable
from dataclasses import replace

from xlkaldi.corpus import Corpus
from xlkaldi.features.extraction import extract
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.features.speech import Speech
from xlkaldi.recipe.data_folder import PREPARATION, DataFolder
from xlkaldi.recipe.tables import require_file
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.source import Source


def normalizes_variance(source: Source) -> bool:
    front_end = source.model.space.front_end
    return isinstance(front_end, RecipeFeatures) and front_end.normalize_variance


def source_features(source: Source, data: DataFolder, allow_commands: bool) -> Callable[[Speech], Speech]:
    """From the recipe's speech to the source's features: the same ones, or else its own, from `wav.scp`."""
    front_end = source.model.space.front_end
    if not isinstance(front_end, RecipeFeatures):
        audio = _read_audio(data, allow_commands)
        return lambda speech: extract(audio, front_end, speech.workspace)
    if front_end != data.front_end:
        problem = f"this source is of {front_end} features and {data.path} gives {data.front_end} ones"
        raise InputError(source.folder, problem, "Use one feature configuration and one --norm-vars for both")
    return lambda speech: speech


def _read_audio(data: DataFolder, allow_commands: bool) -> Corpus:
    """The utterances of `feats.scp`, with their words spelt exactly as the recipe spells them."""
    listing = require_file(data.path / "wav.scp", PREPARATION)
    words = {item.id: item.words for item in data.items}
    corpus = Corpus.read(listing, allow_commands=allow_commands).subset(words).readable()
    return Corpus((replace(each, words=words[each.id]) for each in corpus), corpus.language, corpus.origin)
