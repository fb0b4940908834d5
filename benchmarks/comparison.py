"""Error rates and their paired differences, as the cells of a table."""

from dataclasses import dataclass

from benchmarks.protocol import Transcripts
from xlkaldi.scoring import Score, paired_interval, score


def with_interval(result: Score) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(result.wer, *result.interval)


def fewer_errors(wer: float, baseline: float) -> str:
    return f"{1 - wer / baseline:.1%}" if baseline else ""


@dataclass(frozen=True)
class Difference:
    """A system's WER less a baseline's, with its 95% paired interval."""

    wer: float
    baseline: float
    low: float
    high: float

    @classmethod
    def between(cls, references: Transcripts, system: Transcripts, baseline: Transcripts) -> "Difference":
        rates = score(references, system).wer, score(references, baseline).wer
        return cls(*rates, *paired_interval(references, system, baseline))

    @property
    def fewer_errors(self) -> str:
        return fewer_errors(self.wer, self.baseline)

    def __str__(self) -> str:
        return f"{self.wer - self.baseline:+.1f} ({self.low:+.1f} to {self.high:+.1f})"
