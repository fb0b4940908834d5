"""A trained identifier of languages, and its folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, logit

from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.extraction import utterance_of
from xlkaldi.lid.backend import Fusion
from xlkaldi.lid.chapter.systems import CHAPTER_SYSTEMS
from xlkaldi.lid.encoder_system import ENCODER, EncoderScorer, Novelty, pooled_vectors
from xlkaldi.lid.pieces import (
    PIECE_SECONDS,
    SHORT_PIECE_SECONDS,
    Piece,
    batches,
    readable_pieces,
    runs_of,
    smoothed,
    span_of,
    speech_pieces,
    with_neighbours,
)
from xlkaldi.lid.system import Clips, Scorer, System, group_means
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.folders import FolderFormat, read_json, write_json
from xlkaldi.runtime.workspace import Workers, Workspace, open_workspace

if TYPE_CHECKING:
    import pandas

SYSTEMS: dict[str, System] = {"encoder": ENCODER, **CHAPTER_SYSTEMS}
DEFAULT_SYSTEMS = ("encoder",)

IDENTIFIER_FOLDER = FolderFormat("language identifier", 2, "xlkaldi lid train")
NONE = "none"  # how commands write "none of these"
OTHERS = 0.3
BLOCK_SECONDS = 30  # of speech


@dataclass(frozen=True, eq=False)
class SystemScores:
    """A row for each piece or group of pieces: each system's scores, a vector for `Novelty`, and seconds of speech."""

    scores: Sequence[np.ndarray]
    vectors: np.ndarray
    seconds: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[Piece], scorers: Mapping[str, Scorer], workspace: Workspace) -> "SystemScores":
        scores, vectors = [], []
        for batch in batches(pieces):
            with workspace.part() as part:
                clips = Clips([each.utterance for each in batch], part)
                scores.append([scorer.scores(clips) for scorer in scorers.values()])
                vectors.append(novelty_vectors(clips, scorers))
        seconds = np.array([each.speech_seconds for each in pieces])
        return cls(list(np.concatenate(scores, axis=1)), np.concatenate(vectors), seconds)

    def rows(self, numbers: np.ndarray) -> "SystemScores":
        return SystemScores([each[numbers] for each in self.scores], self.vectors[numbers], self.seconds[numbers])

    def joined(self, groups: Sequence[np.ndarray]) -> "SystemScores":
        """A row for each group of rows."""
        scores = [group_means(each, self.seconds, groups) for each in self.scores]
        seconds = np.array([self.seconds[part].sum() for part in groups])
        return SystemScores(scores, group_means(self.vectors, self.seconds, groups), seconds)


def novelty_vectors(clips: Clips, scorers: Mapping[str, Scorer]) -> np.ndarray:
    """The clips' embeddings, for detecting out-of-set languages. They are empty without the encoder system."""
    if isinstance(scorer := scorers.get("encoder"), EncoderScorer):
        return pooled_vectors(clips, scorer.front_end)
    return np.zeros((len(clips), 0))


@dataclass(frozen=True)
class Identification:
    """The language found in an utterance, or in a stretch of one.

    `language` is the likeliest, or None if "none of these" is likelier than not. `probability` is that answer's.
    What `probabilities` lacks of 1 is that of None. `start` and `end` are seconds in the recording.
    """

    id: str
    language: str | None
    probability: float
    probabilities: dict[str, float]
    start: float
    end: float


class Identifications(list[Identification]):
    """A list of answers."""

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame with a row for each answer. A column such as `p_wolof` has each language's probability."""
        import pandas

        rows = [(each.id, each.start, each.end, each.language or NONE, each.probability) for each in self]
        frame = pandas.DataFrame(rows, columns=["id", "start", "end", "language", "probability"])
        return frame.join(pandas.DataFrame([each.probabilities for each in self]).add_prefix("p_"))


@dataclass(frozen=True, eq=False)
class Identifier:
    """A trained identifier. `others` is the share of speech that is expected to be in none of `languages`."""

    languages: tuple[str, ...]
    scorers: Mapping[str, Scorer]
    fusion: Fusion
    novelty: Novelty | None

    def __str__(self) -> str:
        return f"An identifier of {', '.join(self.languages)}, by {' and '.join(self.scorers)}"

    def identify(
        self, audio: str | os.PathLike[str] | ArrayLike, sample_rate: int | None = None, *, others: float = OTHERS
    ) -> Identification:
        """One audio file of any length, or an array of (samples,) or (samples, channels) with its `sample_rate`."""
        _check_share(others)
        with open_workspace() as workspace:
            if not isinstance(audio, str | os.PathLike):
                utterance = utterance_of(audio, sample_rate, workspace.new_path(".w64"))
            elif sample_rate is not None:
                raise InputError(audio, "a file has its own sample rate", "Give `sample_rate` only with an array")
            elif len(corpus := Corpus.read(audio)) != 1:
                raise InputError(audio, f"this holds {len(corpus)} utterances", "Use `identify_corpus`")
            else:
                (utterance,) = corpus
            if isinstance(pieces := next(speech_pieces([utterance], workspace)), InputError):
                raise pieces
            return self._identify_whole(
                utterance, SystemScores.of(pieces, self.scorers, workspace) if pieces else None, others
            )

    def identify_corpus(
        self, corpus: Corpus, workers: Workers = None, *, others: float = OTHERS, stretches: bool = False
    ) -> Identifications:
        """In the corpus's order. Utterances whose audio can't be read are logged and left out.

        With `stretches`, there is an answer for each stretch of one language, or one for an utterance with no speech.
        """
        return Identifications(self.answers(corpus, workers, others=others, stretches=stretches))

    def answers(
        self, corpus: Corpus, workers: Workers = None, *, others: float = OTHERS, stretches: bool = False
    ) -> Iterator[Identification]:
        """As `identify_corpus`, but each as soon as it is known."""
        _check_share(others)
        with open_workspace(workers) as workspace:
            seconds = SHORT_PIECE_SECONDS if stretches else PIECE_SECONDS
            for utterance, pieces, scored in self._scored_pieces(corpus, workspace, seconds):
                if stretches and scored:
                    yield from self._identify_stretches(
                        utterance.id, [each.utterance.audio for each in pieces], scored, others
                    )
                else:
                    yield self._identify_whole(utterance, scored, others)

    def log_probabilities(self, evidence: SystemScores, others: float = OTHERS) -> np.ndarray:
        """Log posteriors, with a row for each of `evidence` and a column for each language, then "none of these"."""
        among_known = self.fusion.log_probabilities(evidence.scores, evidence.seconds)
        if not others or self.novelty is None:
            return np.c_[among_known, np.full(len(among_known), -np.inf)]
        odds = self.novelty.log_odds(evidence.vectors, evidence.seconds) + logit(others)
        return np.c_[among_known + log_expit(-odds)[:, None], log_expit(odds)]

    def _scored_pieces(
        self, corpus: Corpus, workspace: Workspace, seconds: float
    ) -> Iterator[tuple[Utterance, list[Piece], SystemScores | None]]:
        for batch in batches(corpus.utterances):
            read = readable_pieces(batch, workspace, seconds)
            everything = [piece for _, pieces in read for piece in pieces]
            scored, end = SystemScores.of(everything, self.scorers, workspace) if everything else None, 0
            for utterance, pieces in read:
                numbers = np.arange(end, end := end + len(pieces))
                yield utterance, pieces, scored.rows(numbers) if scored and pieces else None

    def _identify_whole(self, utterance: Utterance, scored: SystemScores | None, others: float) -> Identification:
        no_speech = np.eye(len(self.languages) + 1)[-1]
        probabilities = no_speech if scored is None else self._probabilities(scored, others)
        return self._answer(utterance.id, probabilities, *span_of(utterance.audio))

    def _probabilities(self, scored: SystemScores, others: float) -> np.ndarray:
        """The mean over blocks. Scored as one, a recording in two languages would pass for a third, and confidently."""
        count = min(max(round(scored.seconds.sum() / BLOCK_SECONDS), 1), len(scored.seconds))
        blocks = scored.joined(np.array_split(np.arange(len(scored.seconds)), count))
        return np.average(np.exp(self.log_probabilities(blocks, others)), axis=0, weights=blocks.seconds)

    def _identify_stretches(
        self, id: str, pieces: Sequence[Audio], scored: SystemScores, others: float
    ) -> list[Identification]:
        def judged(labels: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
            runs = runs_of(labels, pieces)
            return runs, np.array([self._probabilities(scored.rows(run), others) for run in runs])

        in_context = scored.joined(with_neighbours(len(pieces)))
        runs, probabilities = judged(smoothed(self.log_probabilities(in_context, others)))
        # Scored whole, neighbours may turn out to be of one language.
        while True:
            count = len(runs)
            runs, probabilities = judged(np.repeat(decided(probabilities), list(map(len, runs))))
            if len(runs) == count:
                break
        return [
            self._answer(id, row, pieces[run[0]].start, span_of(pieces[run[-1]])[1])
            for run, row in zip(runs, probabilities, strict=True)
        ]

    def _answer(self, id: str, probabilities: np.ndarray, start: float, end: float) -> Identification:
        best = int(decided(probabilities))
        by_language = dict(zip(self.languages, probabilities[:-1].tolist(), strict=True))
        return Identification(id, (*self.languages, None)[best], float(probabilities[best]), by_language, start, end)

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load` and the `xlkaldi lid` commands read."""
        parts = {f"system-{name}": scorer.arrays() for name, scorer in self.scorers.items()}
        parts |= {"fusion": asdict(self.fusion)} | ({"novelty": self.novelty.arrays()} if self.novelty else {})
        with IDENTIFIER_FOLDER.writing(Path(folder)) as partial:
            write_json(partial / "identifier.json", {"languages": self.languages, "systems": list(self.scorers)})
            for name, arrays in parts.items():
                np.savez_compressed(partial / f"{name}.npz", **arrays)  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: str | Path, encoder: str | Path | None = None) -> "Identifier":
        """`encoder` is a folder or name to take the encoder from, in place of the recorded one."""
        with IDENTIFIER_FOLDER.reading(folder := Path(folder)):

            def arrays(name: str) -> dict[str, np.ndarray]:
                with np.load(Path(folder, f"{name}.npz")) as stored:
                    return dict(stored)

            contents = read_json(folder / "identifier.json")
            if unknown := set(contents["systems"]) - SYSTEMS.keys():
                raise InputError(folder, f"this xlkaldi has no system called {min(unknown)!r}", "Upgrade xlkaldi")
            scorers = {name: SYSTEMS[name].restore(arrays(f"system-{name}")) for name in contents["systems"]}
            if isinstance(scorer := scorers.get("encoder"), EncoderScorer) and isinstance(scorer.front_end, Encoder):
                scorers["encoder"] = replace(scorer, front_end=scorer.front_end.verified(encoder))
            elif encoder:
                raise InputError(parameter("encoder"), "this identifier has no encoder", "Leave the option out")
            novelty = Novelty.restore(arrays("novelty")) if "encoder" in scorers else None
            return cls(tuple(contents["languages"]), scorers, Fusion(**arrays("fusion")), novelty)


def decided(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest language, unless the last column outweighs them all. Doubt between two is no reason for none."""
    return np.where(probabilities[..., -1] > 0.5, probabilities.shape[-1] - 1, probabilities[..., :-1].argmax(axis=-1))


def _check_share(others: float) -> None:
    if not 0 <= others < 1:
        raise InputError(parameter("others"), f"{others} is not a share", "Give a number from 0 to just under 1")
