"""Scoring with only the events that tell languages apart best (section 9.6.1)."""

from dataclasses import dataclass

import numpy as np

from xlkaldi.lid.chapter.batches import once_for
from xlkaldi.lid.chapter.events import EventDesign, EventScorer
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.held_out import speaker_folds
from xlkaldi.lid.metrics import equal_error_rate
from xlkaldi.lid.system import Arrays, Setup


@dataclass(frozen=True)
class TopDesign:
    """The models are those of `whole`, and are trained once for every `count`."""

    whole: EventDesign
    count: int

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "TopScorer":
        whole = self.whole.train(clips, languages, setup)
        ranking = once_for(clips, ("ranking", whole.digest), lambda: ranked_events(whole, clips, languages))
        return TopScorer(whole, ranking[: self.count])

    def restore(self, arrays: Arrays) -> "TopScorer":
        return TopScorer(self.whole.restore(arrays), arrays["events"])


@dataclass(frozen=True, eq=False)
class TopScorer:
    whole: EventScorer
    events: np.ndarray

    def scores(self, clips: Clips) -> np.ndarray:
        return self.whole.scores(clips, self.events)

    def arrays(self) -> Arrays:
        return {**self.whole.arrays(), "events": self.events}


def ranked_events(whole: EventScorer, clips: Clips, languages: np.ndarray) -> np.ndarray:
    """By the EER of each alone, on speakers whom the languages' models leave out. With none to spare, by frequency."""
    held = speaker_folds(clips.utterances, languages) == 0
    events = whole.design.classes**3
    if not held.any():
        frames = sum(np.bincount(each.events, each.frames, events) for each in whole.totals(clips))
        return np.argsort(-np.asarray(frames), kind="stable")
    judge = whole.readapted(clips.subset(np.flatnonzero(~held).tolist()), languages[~held])
    scores = np.zeros((events, held.sum(), languages.max() + 1), np.float32)
    for number, totals in enumerate(judge.totals(clips.subset(np.flatnonzero(held).tolist()))):
        scores[totals.events, number] = totals.log_ratios / totals.frames[:, None]
    return np.argsort([equal_error_rate(each, languages[held]) for each in scores], kind="stable")
