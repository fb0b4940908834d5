"""An identifier's answers on speech whose languages are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_softmax

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.lid import metrics
from xlkaldi.lid.identifier import NONE, OTHERS, Identification, Identifications, Identifier
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.runtime.workspace import Workers

if TYPE_CHECKING:
    import pandas

_TITLES = {
    "accuracy": "Accuracy",
    "eer": "EER",
    "cavg": "Cavg",
    "calibration_error": "Calibration error",
    "known_rejected": f"Known languages answered '{NONE}'",
    "unknown_rejected": f"Other languages answered '{NONE}'",
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`languages` are the identifier's. `spoken` has the true language of each of `answers`, known to it or not."""

    languages: tuple[str, ...]
    spoken: Sequence[str]
    answers: Sequence[Identification]

    @property
    def possible_answers(self) -> list[str]:
        return [*self.languages, NONE]

    def right_answer(self, spoken: str) -> str:
        return spoken if spoken in self.languages else NONE

    @cached_property
    def closed_set(self) -> tuple[np.ndarray, np.ndarray]:
        """The log probabilities and labels of the clips in known languages, with "none of these" ruled out."""
        known = [n for n, spoken in enumerate(self.spoken) if spoken in self.languages]
        rows = [[self.answers[n].probabilities[name] for name in self.languages] for n in known]
        logs = np.log(np.maximum(np.reshape(rows, (-1, len(self.languages))), np.finfo(float).tiny))
        return log_softmax(logs, axis=1), np.array([self.languages.index(self.spoken[n]) for n in known], int)

    @cached_property
    def confusions(self) -> dict[str, dict[str, int]]:
        """For each spoken language, how many clips got each answer."""
        columns = self.possible_answers
        rows = sorted(dict.fromkeys(self.spoken), key=lambda spoken: columns.index(self.right_answer(spoken)))
        answers = np.array([columns.index(each.language or NONE) for each in self.answers], int)
        labels = np.array([rows.index(spoken) for spoken in self.spoken], int)
        counts = metrics.confusion_matrix(answers, labels, max(len(rows), len(columns))).tolist()
        return {spoken: dict(zip(columns, row, strict=False)) for spoken, row in zip(rows, counts, strict=False)}

    @cached_property
    def figures(self) -> dict[str, float | None]:
        """Percentages, or None where there are no clips to measure one on."""
        measures = (metrics.accuracy, metrics.equal_error_rate, metrics.average_cost, metrics.calibration_error)
        shares = [measure(*self.closed_set) if len(self.closed_set[1]) else np.nan for measure in measures]
        rejected = np.array([each.language is None for each in self.answers])
        known = np.isin(self.spoken, self.languages)
        shares += [rejected[part].mean() if part.any() else np.nan for part in (known, ~known)]
        return {
            key: None if np.isnan(share) else 100 * float(share) for key, share in zip(_TITLES, shares, strict=True)
        }

    def det_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The rates of false alarms and of misses. It needs a clip in a known language."""
        return metrics.det_points(*self.closed_set)

    def to_frame(self, by: str = "utterance") -> "pandas.DataFrame":
        """A data frame of the answer for each `utterance`, or by `language`, the confusion matrix."""
        import pandas

        if by == "language":
            matrix = pandas.DataFrame.from_dict(self.confusions, orient="index")
            return matrix.rename_axis(index="spoken", columns="answer")
        if by != "utterance":
            raise InputError("by", f"there is no table by {by!r}", "Use utterance or language")
        frame = Identifications(self.answers).to_frame()
        frame.insert(1, "spoken", list(self.spoken))
        frame.insert(2, "correct", frame["language"] == list(map(self.right_answer, self.spoken)))
        return frame

    def to_json(self) -> dict[str, Any]:
        counts = {"clips": len(self.answers), "known_clips": len(self.closed_set[1])}
        return {**counts, **self.figures, "confusions": self.confusions}

    def __str__(self) -> str:
        lines = [f"{_TITLES[key]} {value:.2f}%" for key, value in self.figures.items() if value is not None]
        lines += [f"Clips: {len(self.answers)}, with {len(self.closed_set[1])} in known languages", ""]
        widths = {name: max(len(name), len(str(len(self.answers)))) for name in self.possible_answers}
        lines.append(" ".join(name.rjust(width) for name, width in widths.items()) + "  spoken")
        for spoken, row in self.confusions.items():
            lines.append(" ".join(str(row[name] or ".").rjust(width) for name, width in widths.items()) + f"  {spoken}")
        return "\n".join(lines)


def evaluate(
    identifier: Identifier, corpora: Sequence[Corpus], workers: Workers = None, *, others: float = OTHERS
) -> Evaluation:
    """Each corpus is in its `language`. For one that the identifier lacks, the right answer is "none of these"."""
    if not corpora:
        raise InputError("corpora", "there is nothing to evaluate on", "Give a corpus for each language")
    named = [(clean_id(corpus.language), corpus.readable()) for corpus in corpora]
    if unknown := sorted({name for name, _ in named} - set(identifier.languages)):
        notice = "The right answer for %s is '%s', since the identifier knows only %s"
        log.warning(notice, some_of(unknown), NONE, some_of(list(identifier.languages)))
    answers = [
        (name, each) for name, corpus in named for each in identifier.identify_corpus(corpus, workers, others=others)
    ]
    if not answers:
        raise InputError(corpora[0].origin, "none of the audio can be read", "Copy it again")
    return Evaluation(identifier.languages, *zip(*answers, strict=True))
