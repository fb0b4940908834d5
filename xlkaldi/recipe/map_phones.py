"""Mapping a recipe's phones to a source's."""

from pathlib import Path

from xlkaldi.acoustic.settings import TrainingSettings
from xlkaldi.acoustic.stages import Stages
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.heard import normalizes_variance, source_features
from xlkaldi.recipe.lang_folder import read_lang
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source


def map_phones(
    data: Path, lang: Path, source: Source, request: MapRequest, adapt: bool = True, allow_commands: bool = False
) -> PhoneMap:
    folder, language = DataFolder.read(data, normalizes_variance(source)), read_lang(lang)
    folder.check_words(language, lang)
    request, to_source_features = (
        request.checked(language.inventory.spoken_phones, source),
        source_features(source, folder, allow_commands),
    )
    with open_workspace() as workspace:
        speech = folder.speech(workspace)
        stages = Stages(speech, language, TrainingSettings.for_speech(speech))
        return request.from_speech(Evidence(stages, source, to_source_features(speech), adapt))
