"""What the systems make of pieces of speech, in a form that adds up over a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.lid.clips import Clips
from xlkaldi.lid.encoder_system import EncoderScorer
from xlkaldi.lid.held_out import group_means
from xlkaldi.lid.pieces import Piece, batches
from xlkaldi.lid.pooling import pooled_vectors
from xlkaldi.lid.system import Scorer
from xlkaldi.runtime.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Evidence:
    """A row for each piece or group of pieces: each system's scores, a vector for `Novelty`, and seconds of speech."""

    scores: Sequence[np.ndarray]
    vectors: np.ndarray
    seconds: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[Piece], scorers: Mapping[str, Scorer], workspace: Workspace) -> "Evidence":
        scores, vectors = [], []
        for batch in batches(pieces):
            with workspace.part() as part:
                clips = Clips([each.utterance for each in batch], part)
                scores.append([scorer.scores(clips) for scorer in scorers.values()])
                vectors.append(novelty_vectors(clips, scorers))
        seconds = np.array([each.speech_seconds for each in pieces])
        return cls(list(np.concatenate(scores, axis=1)), np.concatenate(vectors), seconds)

    def rows(self, numbers: np.ndarray) -> "Evidence":
        return Evidence([each[numbers] for each in self.scores], self.vectors[numbers], self.seconds[numbers])

    def joined(self, groups: Sequence[np.ndarray]) -> "Evidence":
        """A row for each group of rows."""
        scores = [group_means(each, self.seconds, groups) for each in self.scores]
        seconds = np.array([self.seconds[part].sum() for part in groups])
        return Evidence(scores, group_means(self.vectors, self.seconds, groups), seconds)


def novelty_vectors(clips: Clips, scorers: Mapping[str, Scorer]) -> np.ndarray:
    """They are empty without the encoder system. Scores alone tell little of a language that has none."""
    if isinstance(scorer := scorers.get("encoder"), EncoderScorer):
        return pooled_vectors(clips, scorer.front_end)
    return np.zeros((len(clips), 0))
