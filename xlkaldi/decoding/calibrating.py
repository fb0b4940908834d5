"""Fitting confidences to dev speech."""

import numpy as np

from xlkaldi.decoding.confidence import Calibration
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.decoding.posteriors import matched
from xlkaldi.features.speech import Speech


def calibrate(decoder: Decoder, dev: Speech) -> Calibration:
    """`decoder` has its tuned weights, and has not been trained on `dev`, which holds front-end frames."""
    references = dev.transcripts
    transcripts, evidence = zip(*decoder.with_evidence(decoder.prepare(dev)), strict=True)
    right = [matched([word.text for word in each.words], references[each.id]) for each in transcripts]
    return Calibration.fit(np.concatenate(evidence), np.concatenate(right))
