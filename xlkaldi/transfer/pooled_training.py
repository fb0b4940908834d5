"""Training on target and source frames together."""

from collections.abc import Sequence
from dataclasses import replace

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.estimation import accumulate
from xlkaldi.acoustic.fmllr import refit_fmllr
from xlkaldi.acoustic.growth import growing, with_first_pass
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.settings import TrainingSettings
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.acoustic.training import Schedule, Trained, iterate
from xlkaldi.features.speech import Speech
from xlkaldi.lang.lang import Lang
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech

SOURCE_WORTH_SECONDS = 300  # of target speech, however much the source has
SCHEDULE = Schedule(8, realign_after=(4, 7), transform_after=(5,))


def pooled(start: Trained, borrowed: BorrowedSpeech, lang: Lang, settings: TrainingSettings) -> Trained:
    """Grow the mixtures of `start` on its own speech and on `borrowed`, whose frames each count for less."""
    seconds = borrowed.speech.active_seconds
    weight, own = min(SOURCE_WORTH_SECONDS / seconds, 1), start.speech.active_seconds
    gaussians = round(settings.gaussians * (1 + weight * seconds / own) ** 0.75)

    def of_source(model: AcousticModel) -> Moments:
        return Moments(weight * accumulate(model, borrowed.speech, borrowed.labels).rows)

    def of_both(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> Moments:
        return accumulate(model, speech, alignments) + of_source(model)

    refit = refit_fmllr if start.model.unadapted else None
    start = replace(start, model=start.model.first_pass())
    trained = iterate(start, lang, SCHEDULE, growing(gaussians, settings), "Pooling", refit, of_both)
    return with_first_pass(trained, settings, of_source(trained.model)) if refit else trained
