"""What the training steps share: checked `data` and `lang` folders in, an `exp` folder out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.acoustic.settings import TrainingSettings
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.lang.lang import Lang
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.exp_folder import EXP_FOLDER, write_exp
from xlkaldi.recipe.jobs import split_utterances
from xlkaldi.recipe.lang_folder import read_lang
from xlkaldi.runtime.workspace import open_workspace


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
