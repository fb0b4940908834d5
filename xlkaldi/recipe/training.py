"""The steps that train inside a recipe: checked `data` and `lang` folders in, and an `exp` folder or a source out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import Trained, TrainingSettings
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.adapt.methods import DEFAULT_ADAPTATION, adapt_to, choose_adaptation
from xlkaldi.features.cepstra import RecipeFeatures
from xlkaldi.features.space import FeatureSpace
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.recipe.data_folder import DataFolder, normalizes_variance, source_features, split_utterances
from xlkaldi.recipe.exp_folder import EXP_FOLDER, AliFolder, trained_with_norm_vars, write_exp
from xlkaldi.recipe.lang_folder import check_same_phones, read_lang, warn_unless_ipa
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.methods import SourceParts, method_called
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages

STAGES = ("mono", "tri", "lda", "sat")


@dataclass(frozen=True)
class StepOptions:
    jobs: int = 1  # how many parts the alignments are written in
    normalize_variance: bool | None = None  # by default, as in the alignments or the source that the step starts from
    leaves: int | None = None  # by default, sizes follow the amount of speech
    gaussians: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class TrainingStep:
    data: DataFolder
    lang: Lang
    lang_folder: Path
    exp: Path
    options: StepOptions

    @classmethod
    def check(
        cls, data: Path, lang: Path, exp: Path, options: StepOptions, inherited_normalization: bool
    ) -> "TrainingStep":
        EXP_FOLDER.check_writable(exp)
        normalize = inherited_normalization if options.normalize_variance is None else options.normalize_variance
        step = cls(DataFolder.read(data, normalize), read_lang(lang), lang, exp, options)
        step.data.check_words(step.lang, lang)
        return step

    def run(self, method: Callable[[Stages], Trained]) -> None:
        options, jobs = self.options, split_utterances(self.data, self.options.jobs)
        with open_workspace() as workspace:
            speech = self.data.speech(workspace)
            usual = TrainingSettings.for_speech(speech, options.seed)
            settings = replace(
                usual,
                leaves=options.leaves or usual.leaves,
                gaussians=options.gaussians or usual.gaussians,
            )
            write_exp(self.exp, method(Stages(speech, self.lang, settings)), self.lang_folder, jobs)


def train(data: Path, lang: Path, exp: Path, options: StepOptions, until: str = "sat", ali: Path | None = None) -> None:
    """Train up to the stage `until`, from scratch or, skipping monophones, from the alignments in `ali`."""
    possible = STAGES[1:] if ali else STAGES
    if until not in possible:
        problem = f"{until!r} is not a stage" + (" that follows --ali-dir" if ali else "")
        raise InputError("--until", problem, f"Use one of {', '.join(possible)}")
    step = TrainingStep.check(data, lang, exp, options, ali is not None and trained_with_norm_vars(ali))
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
        raise InputError(parameter("method"), "a step has no dev set to choose on", "Name a method, such as bootstrap")
    chosen = method_called(method, SourceParts.of(source, isinstance(source.model.space.front_end, RecipeFeatures)))
    step = TrainingStep.check(data, lang, exp, options, normalizes_variance(source))
    request = (mapping or MapRequest()).checked(step.lang.inventory.spoken_phones, source)
    to_source_features = source_features(source, step.data, allow_commands)
    step.run(lambda stages: chosen(Transfer.align(stages, source, to_source_features(stages.speech), request)))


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
