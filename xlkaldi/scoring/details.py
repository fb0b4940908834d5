"""What `score` adds on request. Each part has `to_json`, whose keys join the result's, and prints as a paragraph."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from xlkaldi.corpus.utterance import line_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring.edits import MOST_CELLS, ErrorCounts, Pair, count_errors, paired, summed, word_errors
from xlkaldi.scoring.scores import (
    Transcripts,
    check_transcripts,
    error_differences,
    group_rows,
    paired_interval,
    sign_flip_test,
)

if TYPE_CHECKING:
    import pandas

    from xlkaldi.lexicon import Lexicon

_GAP = "***"
_COLUMNS = 110


@dataclass(frozen=True)
class PhoneErrors:
    """The phone error rate, over each word's likeliest pronunciation. A word not in the lexicon counts as one phone."""

    phones: int
    errors: int
    by_group: Mapping[str, Mapping[str, float | None]]  # the rates by "speaker" or "category", then by name

    @classmethod
    def of(
        cls,
        references: Transcripts,
        hypotheses: Transcripts,
        lexicon: "Lexicon",
        groupings: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
    ) -> "PhoneErrors":
        """A grouping gives the ids in each of its groups."""
        ref = {key: _phones(words, lexicon) for key, words in references.items()}
        errors = {key: word_errors(ref[key], _phones(hypotheses.get(key, ()), lexicon)) for key in ref}

        def rate(keys: Sequence[str]) -> float | None:
            size = sum(len(ref[key]) for key in keys)
            return 100 * sum(errors[key] for key in keys) / size if size else None

        rates = {kind: {name: rate(keys) for name, keys in each.items()} for kind, each in (groupings or {}).items()}
        return cls(sum(map(len, ref.values())), sum(errors.values()), rates)

    @property
    def per(self) -> float:
        return 100 * self.errors / self.phones

    def to_json(self) -> dict[str, Any]:
        groups = {f"per_by_{kind}": rates for kind, rates in self.by_group.items()}
        return {"per": self.per, "phones": self.phones, "phone_errors": self.errors, **groups}

    def __str__(self) -> str:
        lines = [f"PER {self.per:.2f}% ({self.errors} in {self.phones} phones)"]
        for kind, rates in self.by_group.items():
            if len(rates) > 1:
                lines += ["", f"{'PER':>7}  {kind}"]
                lines += [f"{'-' if rate is None else f'{rate:.2f}':>7}  {name}" for name, rate in rates.items()]
        return "\n".join(lines)


@dataclass(frozen=True)
class Categories:
    counts: Mapping[str, ErrorCounts]

    @classmethod
    def of(cls, references: Transcripts, hypotheses: Transcripts, members: Mapping[str, Sequence[str]]) -> "Categories":
        counts = {key: count_errors(words, hypotheses.get(key, ())) for key, words in references.items()}
        return cls({name: ErrorCounts(**summed([counts[key] for key in keys])) for name, keys in members.items()})

    def to_json(self) -> dict[str, Any]:
        return {"by_category": {name: counts.to_json() for name, counts in self.counts.items()}}

    def __str__(self) -> str:
        return "\n".join(group_rows(self.counts, "category"))


@dataclass(frozen=True)
class Alignments:
    pairs: Mapping[str, Sequence[Pair]]

    @classmethod
    def of(cls, references: Transcripts, hypotheses: Transcripts) -> "Alignments":
        for key, words in references.items():
            if len(words) * len(hypotheses.get(key, ())) > MOST_CELLS:
                problem = f"its {len(words)} words are too many to align (the limit is about {MOST_CELLS**0.5:.0f})"
                raise InputError(key, problem, "Score it in shorter utterances")
        return cls({key: paired(words, hypotheses.get(key, ())) for key, words in references.items()})

    def confusions(self, most: int | None = None) -> "Confusions":
        counts = Counter(pair for pairs in self.pairs.values() for pair in pairs if pair[0] != pair[1])
        return Confusions(sorted(counts.items(), key=lambda item: (-item[1], [word or "" for word in item[0]]))[:most])

    def to_json(self) -> dict[str, Any]:
        return {"alignments": {key: [list(pair) for pair in pairs] for key, pairs in self.pairs.items()}}

    def __str__(self) -> str:
        return "\n\n".join("\n".join([line_id(key), *_rows(pairs)]) for key, pairs in self.pairs.items())


@dataclass(frozen=True)
class Confusions:
    """Pairs of a reference word and the wrong word put for it, with their counts. The commonest come first."""

    commonest: Sequence[tuple[Pair, int]]

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame of `reference`, `hypothesis` and `count`. An insertion or a deletion lacks one of the words."""
        import pandas

        rows = [(*pair, count) for pair, count in self.commonest]
        return pandas.DataFrame(rows, columns=["reference", "hypothesis", "count"])

    def to_json(self) -> dict[str, Any]:
        rows = [{"reference": ref, "hypothesis": hyp, "count": count} for (ref, hyp), count in self.commonest]
        return {"confusions": rows}

    def __str__(self) -> str:
        rows = [f"{count:7}  {ref or _GAP} -> {hyp or _GAP}" for (ref, hyp), count in self.commonest]
        return "\n".join([f"{'count':>7}  reference -> hypothesis", *rows])


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first system's WER minus the second's, in points."""

    other_wer: float
    difference: float
    interval: tuple[float, float]
    p_value: float

    @classmethod
    def of(cls, references: Transcripts, first: Transcripts, second: Transcripts) -> "Comparison":
        interval, differences = paired_interval(references, first, second), error_differences(references, first, second)
        words = sum(map(len, references.values()))
        other = sum(word_errors(ref, second.get(key, ())) for key, ref in references.items())
        return cls(100 * other / words, 100 * sum(differences) / words, interval, sign_flip_test(differences))

    def to_json(self) -> dict[str, Any]:
        figures = {"wer": self.other_wer, "difference": self.difference, "interval": list(self.interval)}
        return {"against": figures | {"p_value": self.p_value}}

    def __str__(self) -> str:
        low, high = self.interval
        better = "The first system is better" if self.difference < 0 else "The other system is better"
        verdict = better if self.p_value < 0.05 else "The difference could be chance"
        p_value = "p < 0.0001" if self.p_value < 0.0001 else f"p = {self.p_value:.4f}"
        return (
            f"The other system has WER {self.other_wer:.2f}%\n"
            f"First minus other: {self.difference:+.2f} points (95% interval {low:+.2f} to {high:+.2f})\n"
            f"{verdict} ({p_value})"
        )


def confusions(references: Transcripts, hypotheses: Transcripts) -> Confusions:
    """Every substitution, deletion and insertion, counted. The arguments are as for `score`."""
    check_transcripts(references, hypotheses)
    return Alignments.of(references, hypotheses).confusions()


def _phones(words: Sequence[str], lexicon: "Lexicon") -> list[str]:
    phones: list[str] = []
    for word in words:
        likeliest = max(lexicon.get(word, ()), key=lambda entry: entry.probability, default=None)
        # The space keeps such a word apart from any phone.
        phones += map(str, likeliest.phones) if likeliest and likeliest.phones else [f" {word}"]
    return phones


def _rows(pairs: Sequence[Pair]) -> list[str]:
    """The reference, the hypothesis and the kind of each error in columns, in blocks that fit a screen."""
    blocks = [["ref", "hyp", "   "]]
    for ref, hyp in pairs:
        kind = "" if ref == hyp else "I" if ref is None else "D" if hyp is None else "S"
        cells = [ref or _GAP, hyp or _GAP, kind]
        width = max(map(_width, cells))
        if _width(blocks[-1][0]) + width > _COLUMNS:
            blocks.append(["ref", "hyp", "   "])
        blocks[-1] = [
            f"{row} {cell}{' ' * (width - _width(cell))}" for row, cell in zip(blocks[-1], cells, strict=True)
        ]
    return [row.rstrip() for block in blocks for row in block if row.strip()]


def _width(text: str) -> int:
    """In a terminal, where accents take no column and Chinese characters take two."""
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
