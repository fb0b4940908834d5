"""The report of a recogniser, from what its training knows. Nothing here decodes."""

from html import escape

from xlkaldi.decoding.summary import Summary
from xlkaldi.porting.job import Job
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source


def training_report(
    summary: Summary,
    job: Job,
    references: Transcripts,
    hypotheses: Transcripts,
    *,
    suspects: int = 0,
    phone_map: PhoneMap | None = None,
    source: Source | None = None,
) -> str:
    """The page for `Recognizer.report`. `summary` is final, notes included, and scores dev's `hypotheses`.

    `suspects` counts the utterances left out. `phone_map` is `Transfer.phone_map` of the stages that trained the
    saved model, which every method has already computed, and `source` is `Transfer.source`. `train` has neither.
    """
    return f'<!DOCTYPE html><meta charset="utf-8"><title>Report</title><pre>{escape(str(summary))}</pre>'
