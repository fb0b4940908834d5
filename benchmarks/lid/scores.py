"""Each system's scores of each fold, made when first asked for and kept in the work folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import xlkaldi as xk
from benchmarks.lid.conditions import in_condition
from benchmarks.lid.folds import Fold
from xlkaldi.corpus import Audio, Utterance
from xlkaldi.lid.identifier import SYSTEMS
from xlkaldi.lid.pieces import Piece, readable_pieces
from xlkaldi.lid.system import Arrays, Clips, Setup, held_out_scores, speaker_folds
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace


@dataclass(frozen=True)
class Scores:
    """As in the product, systems hear pieces of a few seconds. All folds and systems share the analyses in `clips`."""

    work: Path
    clips: Clips
    settings: Setup
    find_source: Callable[[], xk.Source]

    @cached_property
    def source(self) -> xk.Source:
        return self.find_source()

    def setup(self, systems: Sequence[str]) -> Setup:
        """Only the encoder's system does without phone recognisers."""
        return self.settings if set(systems) == {"encoder"} else replace(self.settings, source=self.source)

    def held_out(self, system: str, fold: Fold) -> Arrays:
        """Scores of the training pieces with these `numbers`; the other arrays describe all training pieces."""

        def make() -> Arrays:
            clips, labels, seconds = self._training(fold)
            scores, numbers = held_out_scores(SYSTEMS[system], clips, labels, self.setup([system]))
            folds, speakers = speaker_folds(clips.utterances, labels), np.array([u.speaker for u in clips.utterances])
            pieces = {"labels": labels, "seconds": seconds, "folds": folds, "speakers": speakers}
            return {"scores": scores, "numbers": numbers, **pieces}

        return self._kept(system, fold, "held out", make)

    def tested(self, system: str, fold: Fold, condition: str) -> Arrays:
        """A row for each test clip. One in which no speech is found has no seconds, and so no evidence."""

        def train() -> Arrays:
            clips, labels, _ = self._training(fold)
            return SYSTEMS[system].train(clips, labels, self.setup([system])).arrays()

        def make() -> Arrays:
            scorer = SYSTEMS[system].restore(self._kept(system, fold, "model", train))
            by_language = [in_condition(corpus.utterances, condition, self.work / "joined") for corpus in fold.test]
            labels = np.repeat(np.arange(len(by_language)), list(map(len, by_language)))
            utterances = [each for language in by_language for each in language]
            clips, owners, seconds = self._cut(utterances)
            sums, totals = np.zeros((len(labels), len(fold.test))), np.bincount(owners, seconds, len(labels))
            if len(clips):
                np.add.at(sums, owners, scorer.scores(clips) * seconds[:, None])
            return {
                "scores": sums / np.maximum(totals, 1e-9)[:, None],
                "seconds": totals,
                "labels": labels,
                "ids": np.array([each.id for each in utterances], str),
                "speakers": np.array([each.speaker for each in utterances], str),
                "lengths": np.array([each.audio.seconds for each in utterances]),
            }

        return self._kept(system, fold, condition, make)

    def path(self, system: str, fold: Fold, name: str) -> Path:
        settings = self.settings.features, self.settings.layer, self.settings.seed
        return self.work / "scores" / system / fold.name(*settings) / name.replace(" ", "-")

    def _kept(self, system: str, fold: Fold, name: str, make: Callable[[], Arrays]) -> Arrays:
        if not (path := self.path(system, fold, f"{name}.npz")).exists():
            log.info("%s, group %d: %s", system, fold.group, name)
            arrays: Mapping[str, Any] = make()
            with atomic_file(path) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)
        with np.load(path) as stored:
            return dict(stored)

    def _training(self, fold: Fold) -> tuple[Clips, np.ndarray, np.ndarray]:
        clips, owners, seconds = self._cut([each for corpus in fold.train for each in corpus])
        return clips, np.repeat(np.arange(len(fold.train)), list(map(len, fold.train)))[owners], seconds

    def _cut(self, utterances: Sequence[Utterance]) -> tuple[Clips, np.ndarray, np.ndarray]:
        """The pieces, with the number of the utterance that each is from, and its seconds of speech."""
        by_audio = {each.audio: each for each in utterances}

        def cut(audios: Sequence[Audio], workspace: Workspace) -> list[list[Piece]]:
            return [pieces for _, pieces in readable_pieces([by_audio[each] for each in audios], workspace)]

        found = replace(self.clips, utterances=utterances).analysed("the benchmark's pieces", cut)
        pieces = [piece for each in found for piece in each]
        owners = np.repeat(np.arange(len(found)), list(map(len, found)))
        clips = replace(self.clips, utterances=[each.utterance for each in pieces])
        return clips, owners, np.array([each.speech_seconds for each in pieces])
