"""Scoring one set of transcripts and comparing two, with bootstrap intervals and a test of significance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring.edits import ErrorCounts, count_errors, summed, word_errors

if TYPE_CHECKING:
    import pandas

Transcripts = Mapping[str, Sequence[str]]

# As in five hours of speech. Comparing two transcripts takes quadratic time.
MOST_WORDS, MOST_LETTERS = 50_000, 250_000
_NO_SPEAKER = "(unknown)"
_IDS_SHOWN = 3

_REPLICATES = 10_000
_CELLS_PER_BLOCK = 500_000
_SEED = 0


@dataclass(frozen=True)
class Score(ErrorCounts):
    """The errors of a whole test set."""

    interval: tuple[float, float]  # 95%, of the WER
    by_speaker: Mapping[str, ErrorCounts]
    missing: tuple[str, ...]  # ids that have no hypothesis
    by_utterance: Mapping[str, ErrorCounts] = field(repr=False)
    speakers: Mapping[str, str] = field(repr=False)  # by utterance id; empty if none is known

    def to_frame(self, by: str = "utterance") -> "pandas.DataFrame":
        """A data frame of error rates and counts, with a row for each `utterance` or for each `speaker`."""
        import pandas

        if by not in ("utterance", "speaker"):
            raise InputError("by", f"there is no table by {by!r}", "Use utterance or speaker")
        if by == "speaker" and not self.speakers:
            raise InputError("by", "no speakers are known", "Give `speakers` to `score`")
        groups = self.by_speaker if by == "speaker" else self.by_utterance
        rows = [{"wer": each.wer, "cer": each.cer, "errors": each.errors, **asdict(each)} for each in groups.values()]
        frame = pandas.DataFrame(rows, pandas.Index(list(groups), name=by))
        if by == "utterance" and self.speakers:
            frame.insert(0, "speaker", [self.speakers[key] for key in groups])
        return frame

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "interval": list(self.interval),
            "missing": list(self.missing),
            "by_speaker": {speaker: counts.to_json() for speaker, counts in self.by_speaker.items()},
        }

    def __str__(self) -> str:
        low, high = self.interval
        interval = f" (95% interval {low:.2f} to {high:.2f})" if self.utterances > 1 else ""
        lines = [
            f"WER {self.wer:.2f}%{interval}",
            f"CER {self.cer:.2f}%",
            f"{_counted(self.errors, 'error')} in {_counted(self.words, 'word')} "
            f"of {_counted(self.utterances, 'utterance')}: "
            f"{self.substitutions} substituted, {self.deletions} deleted, {self.insertions} inserted",
        ]
        if self.missing:
            shown = ", ".join(self.missing[:_IDS_SHOWN]) + (", ..." if len(self.missing) > _IDS_SHOWN else "")
            lines.append(f"No hypothesis for {_counted(len(self.missing), 'utterance')}, counted as deleted: {shown}")
        if len(self.by_speaker) > 1:
            lines += ["", *group_rows(self.by_speaker, "speaker")]
        return "\n".join(lines)


def score(references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str] | None = None) -> Score:
    """Score words exactly as they are spelt. All three mappings are by utterance id.

    An utterance with no hypothesis counts as deleted; a hypothesis with no reference is an `InputError`.
    """
    check_transcripts(references, hypotheses)
    counts = {key: count_errors(words, hypotheses.get(key, ())) for key, words in references.items()}
    groups = speaker_groups(references, speakers)
    utterances = counts.values()
    return Score(
        **summed(utterances),
        interval=bootstrap_interval([each.errors for each in utterances], [each.words for each in utterances]),
        by_speaker={speaker: ErrorCounts(**summed([counts[key] for key in keys])) for speaker, keys in groups.items()},
        missing=tuple(key for key in references if key not in hypotheses),
        by_utterance=counts,
        speakers={key: speaker for speaker, keys in groups.items() for key in keys},
    )


def paired_interval(references: Transcripts, first: Transcripts, second: Transcripts) -> tuple[float, float]:
    """The 95% paired bootstrap interval of `first`'s WER minus `second`'s, in points: below zero, `first` is better."""
    check_transcripts(references, first)
    check_transcripts(references, second)
    differences = error_differences(references, first, second)
    return bootstrap_interval(differences, [len(words) for words in references.values()])


def error_differences(references: Transcripts, first: Transcripts, second: Transcripts) -> list[int]:
    """For each utterance, `first`'s errors minus `second`'s."""
    return [
        word_errors(words, first.get(key, ())) - word_errors(words, second.get(key, ()))
        for key, words in references.items()
    ]


def speaker_groups(ids: Iterable[str], speakers: Mapping[str, str] | None) -> dict[str, list[str]]:
    """The `ids` of each speaker; nothing if no speaker is known."""
    groups = defaultdict(list)
    if speakers:
        for key in ids:
            groups[speakers.get(key, _NO_SPEAKER)].append(key)
    return dict(sorted(groups.items()))


def group_rows(groups: Mapping[str, ErrorCounts], heading: str) -> list[str]:
    rows = [f"{'WER':>7} {'CER':>7} {'words':>7}  {heading}"]
    for name, counts in groups.items():
        rates = f"{counts.wer:7.2f} {counts.cer:7.2f}" if counts.words else f"{'-':>7} {'-':>7}"
        rows.append(f"{rates} {counts.words:7}  {name}")
    return rows


def check_length(words: Sequence[str], place: str) -> None:
    for size, limit, unit in ((sum(map(len, words)), MOST_LETTERS, "letters"), (len(words), MOST_WORDS, "words")):
        if size > limit:
            problem = f"this transcript is longer than the limit of {limit:,} {unit}"
            raise InputError(place, problem, "Score it in shorter utterances")


def check_transcripts(references: Transcripts, hypotheses: Transcripts) -> None:
    if not any(references.values()):
        raise InputError("reference", "it has no words", "Score against speech that has transcripts")
    for key, words in (*references.items(), *hypotheses.items()):
        check_length(words, key)
        if key not in references:
            raise InputError(
                "hypotheses", f"the id {key!r} is not in the reference", "Score against the corpus that was transcribed"
            )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def bootstrap_interval(errors: Sequence[int], words: Sequence[int]) -> tuple[float, float]:
    """The 95% percentile interval of `100 * sum(errors) / sum(words)`, resampling utterances (one entry each)."""
    # Utterances with the same figures are interchangeable, so a replicate need only draw how many of each kind it
    # takes. The cost then hardly grows with the corpus, and the order of the utterances makes no difference.
    kinds, sizes = np.unique(np.column_stack([errors, words]), axis=0, return_counts=True)
    generator = np.random.default_rng(_SEED)
    block = max(1, _CELLS_PER_BLOCK // len(kinds))
    totals = np.concatenate(
        [
            generator.multinomial(len(words), sizes / len(words), size=min(block, _REPLICATES - done)) @ kinds
            for done in range(0, _REPLICATES, block)
        ]
    )
    totals = totals[totals[:, 1] > 0]  # a draw of nothing but empty references has no rate
    low, high = np.percentile(100 * totals[:, 0] / totals[:, 1], [2.5, 97.5])
    return float(low), float(high)


def block_interval(errors: Sequence[int], sizes: Sequence[int], blocks: Sequence[int]) -> tuple[float, float]:
    """The 95% interval of `100 * sum(errors) / sum(sizes)`, where the utterances of one block may be alike.

    Each block is left out in turn, and Student's t widens the interval if there are few: a bootstrap of five blocks is
    far too narrow. Blocks may agree by luck, so it is never narrower than single utterances make it.
    """
    from scipy.special import stdtrit

    total = max(sum(sizes), 1)
    rate = sum(errors) / total

    def spread(numbers: Sequence[int]) -> float:
        """The square of half the width, over the rate, since the variance of a count grows with it."""
        wrong, size = (np.bincount(numbers, values) for values in (errors, sizes))
        wrong, size = wrong[size > 0], size[size > 0]
        if len(size) < 2 or not rate:
            return 0
        variance = (len(size) - 1) * np.var((sum(errors) - wrong) / (total - size))
        return float(stdtrit(len(size) - 1, 0.975) ** 2 * variance / rate)

    if np.count_nonzero(sizes) < 2:
        return 0, 100 * max(rate, 1)
    # The score interval of a count, which is longer above than below and stays open when there are no errors.
    step = max(spread(blocks), spread(range(len(sizes))), 1.96**2 * max(1 - rate, rate / total) / total) / 2
    reach = (2 * rate * step + step**2) ** 0.5
    high = rate + step + reach
    return 100 * (rate + step - reach), 100 * (min(high, 1) if rate <= 1 else high)


def sign_flip_test(differences: Iterable[int]) -> float:
    """The exact two-sided p-value of the sum of paired `differences`, if each is as likely to have the other sign."""
    from scipy.signal import convolve
    from scipy.stats import binom

    differences = [each for each in differences if each]
    chances = np.ones(1)  # of each sum of the positive differences
    for size, count in sorted(Counter(map(abs, differences)).items()):
        spread = np.zeros(size * count + 1)
        spread[::size] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = convolve(chances, spread)
    smaller_side = (len(chances) - 1 - abs(sum(differences))) // 2
    return float(np.clip(2 * chances[: smaller_side + 1].sum(), 0, 1))
