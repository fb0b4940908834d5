"""Pooling languages into a source on a recipe's own features."""

from collections.abc import Sequence
from pathlib import Path

from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.lang_folder import read_lang, warn_unless_ipa
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages


def build_source(
    pairs: Sequence[tuple[Path, Path]], out: Path, normalize_variance: bool = False, seed: int = 0
) -> Source:
    """Each (data, lang) pair is a language, named after its data folder."""
    SOURCE_FOLDER.check_writable(out)
    folders = [DataFolder.read(data, normalize_variance) for data, _ in pairs]
    names, languages = [data.path.resolve().name for data in folders], []
    for name, data, (_, lang_folder) in zip(names, folders, pairs, strict=True):
        if data.front_end != folders[0].front_end:
            problem = f"these features differ in size or rate from those of {folders[0].path}"
            raise InputError(data.path / "feats.scp", problem, "Use one feature configuration for all")
        lang = read_lang(lang_folder)
        data.check_words(lang, lang_folder)
        warn_unless_ipa(lang, lang_folder)
        # Recipes often call every language's folder `train`.
        languages.append(Language(name if names.count(name) == 1 else str(data.path), data.items, _lexicon(lang)))
    with open_workspace() as workspace:
        return pool_languages(languages, folders[0].front_end, out, workspace, seed, centre=False)


def _lexicon(lang: Lang) -> Lexicon:
    """Less the words for noises, which a source models as garbage."""
    inventory = lang.inventory
    return Lexicon(
        {
            word: [Pronunciation(tuple(Phone(unit.phone, unit.tone) for unit in map(inventory.unit, ids)))]
            for word, ids in lang.pronunciations.items()
            if inventory.nonspeech.isdisjoint(ids)
        }
    )
