"""Mapping a recipe's phones to a source's, and revising its lexicon by its speech."""

from pathlib import Path

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import TrainingSettings
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting.pronouncing import PronRequest
from xlkaldi.recipe.data_folder import DataFolder, normalizes_variance, source_features
from xlkaldi.recipe.lang_folder import read_lang, read_lexicon_and_grammar
from xlkaldi.recipe.tables import read_symbols
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import output_file
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.text import clean
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.syllables.revision import Revision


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


def pron(
    data: Path,
    dev: Path,
    lang: Path,
    out: Path,
    source: Source,
    request: PronRequest,
    mapping: MapRequest,
    allow_commands: bool = False,
) -> Revision:
    """Writes `out` as the `lexicon.txt` of a `dict` folder."""
    language, (spoken, _) = read_lang(lang), read_lexicon_and_grammar(lang)
    lexicon = Lexicon({word: spoken[clean(word)] for word in language.pronunciations if clean(word) in spoken})
    syllabary, mapping = request.checked_syllabary(lexicon), mapping.checked(language.inventory.spoken_phones, source)
    training, judging = (DataFolder.read(each, normalizes_variance(source)) for each in (data, dev))
    for folder in (training, judging):
        folder.check_words(language, lang)
    if judging.front_end != training.front_end:
        raise InputError(dev, f"its features are not those of {data}", "Use one feature configuration for both")
    if shared := {item.id for item in training.items} & {item.id for item in judging.items}:
        raise InputError(dev, f"utterance {min(shared)} is in {data} too", "Give other speech as dev")
    to_source_features = source_features(source, training, allow_commands)
    dev_to_source_features = (
        source_features(source, judging, allow_commands) if request.source_phones else lambda speech: speech
    )
    with open_workspace() as workspace:
        speech = training.speech(workspace)
        dev_speech = dev_to_source_features(judging.speech(workspace))
        revision = request.run(
            syllabary, Stages.plan(speech, lexicon), source, to_source_features(speech), mapping, dev_speech
        )
    _write(revision.lexicon, language, read_symbols(lang / "phones.txt", "utils/prepare_lang.sh"), out)
    return revision


def _write(lexicon: Lexicon, lang: Lang, names: tuple[str, ...], out: Path) -> None:
    """With the recipe's noise words, and its own spellings of the phones."""
    units = lang.inventory.units
    bare = [name.removesuffix(f"_{unit.position}") for name, unit in zip(names[1:], units, strict=False)]
    spelling = {str(unit._replace(position="")): name for unit, name in zip(units, bare, strict=True)}
    with output_file(out) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        for word, ids in sorted(lang.pronunciations.items()):
            if word not in lexicon:
                print(word, *(bare[n - 1] for n in ids), file=file)
            for variant in lexicon.get(word, ()):
                print(word, *(spelling.get(phone, phone) for phone in map(str, variant.phones)), file=file)
