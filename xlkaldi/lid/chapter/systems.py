"""The chapter's systems by name. Their sizes and priors were chosen on dev speakers."""

from functools import partial

from xlkaldi.adapt.map import PriorWeights
from xlkaldi.lid.chapter.events import EventDesign, TopDesign
from xlkaldi.lid.chapter.gmm_ubm import GmmUbm
from xlkaldi.lid.chapter.phonotactics import TokenDesign, event_streams, phone_streams, prosody_streams
from xlkaldi.lid.system import System

_EVENT_GMM = EventDesign(4, 1, 5, PriorWeights(means=8, weights=200))
_EVENT_HMM = EventDesign(4, 9, 10, PriorWeights(means=16, weights=100))
_DESIGNS: dict[str, type[GmmUbm] | EventDesign | TokenDesign | TopDesign] = {
    "gmm-ubm": GmmUbm,
    "event-gmm": _EVENT_GMM,
    "event-hmm": _EVENT_HMM,
    "event-hmm-6": EventDesign(6, 9, 5, PriorWeights(means=8, weights=50)),
    "event-unigram": TokenDesign(partial(event_streams, classes=4), 1, 500),
    "event-unigram-20": TokenDesign(partial(event_streams, classes=20), 1, 4000),
    "pprlm": TokenDesign(phone_streams, 2, 2000, parallel=True),
    "prosody-ngram": TokenDesign(prosody_streams, 3, 4000),
    "prosody-hmm": EventDesign(4, 5, 20, PriorWeights(means=16, weights=30), prosodic=True),
    **{f"event-gmm-top{count}": TopDesign(_EVENT_GMM, count) for count in (8, 16, 32)},
    **{f"event-hmm-top{count}": TopDesign(_EVENT_HMM, count) for count in (8, 16, 32)},
}

CHAPTER_SYSTEMS: dict[str, System] = {name: System(design.train, design.restore) for name, design in _DESIGNS.items()}
