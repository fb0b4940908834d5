"""Tables, verdicts and a plot, from saved hypotheses alone."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchmarks.cells import CONTROL, TARGET_ONLY, Cell
from benchmarks.comparison import Difference, fewer_errors, with_interval
from benchmarks.markdown import table
from benchmarks.protocol import Transcripts
from benchmarks.thesis.plan import ALL_METHODS, MAIN_METHODS
from benchmarks.thesis.published import CLAIMS, NOTE, PUBLISHED, Claim
from xlkaldi.report.svg import Axis, Lines, line_plot
from xlkaldi.scoring import Score, paired_interval, score

VERDICTS = REPRODUCES, NO_DIFFERENCE, REVERSED = "gain reproduces", "no significant difference", "reversed"


@dataclass(frozen=True, eq=False)
class Results:
    """Of one target. `setting` says what they were made with."""

    name: str
    setting: str
    references: Transcripts
    hypotheses: Mapping[Cell, Transcripts]

    @cached_property
    def scores(self) -> dict[Cell, Score]:
        """By minutes, and then in the order of the methods."""
        order = {name: n for n, name in enumerate(ALL_METHODS)}
        cells = sorted(self.hypotheses, key=lambda cell: (cell.minutes, order.get(cell.method, len(order))))
        return {cell: score(self.references, self.hypotheses[cell]) for cell in cells}

    def difference(self, cell: Cell, baseline: Cell) -> Difference | None:
        if cell == baseline or not {cell, baseline} <= self.hypotheses.keys():
            return None
        interval = paired_interval(self.references, self.hypotheses[cell], self.hypotheses[baseline])
        return Difference(self.scores[cell].wer, self.scores[baseline].wer, *interval)


def verdict(difference: Difference) -> str:
    return REPRODUCES if difference.high < 0 else REVERSED if difference.low > 0 else NO_DIFFERENCE


def markdown(targets: Sequence[Results], part: str, picture: str) -> str:
    opening = (
        f"Closed-vocabulary WER in percent on {part}, with 95% bootstrap intervals. Those of differences are paired, "
        f"and are not corrected for their number. `{CONTROL}` is the control: target-only training from the source's "
        "alignments."
    )
    if part == "dev":
        opening += " The search weights were tuned on this same speech."
    parts = ["# The thesis's comparison", opening, NOTE, f"![WER against minutes of target speech]({picture})"]
    parts += ["## Claims", *(text for claim in CLAIMS for text in _claim(claim, targets))]
    for results in targets:
        parts += [f"## {results.name}", results.setting, _rates(results)]
    return "\n\n".join(parts) + "\n"


def _claim(claim: Claim, targets: Sequence[Results]) -> list[str]:
    rows, verdicts = [], Counter[str]()
    for results in targets:
        # With no speech, a method's name stands for something that the thesis made no claim about.
        for minutes in sorted({cell.minutes for cell in results.scores} - {0}):
            if found := results.difference(*claim.cells(minutes)):
                verdicts[verdict(found)] += 1
                figures = [str(found), found.fewer_errors, _published_gain(claim, minutes)]
                rows.append([results.name, str(minutes), *figures, verdict(found)])
    gains = [f"{gain} at {n} minutes" for n in _minutes(PUBLISHED) if n and (gain := _published_gain(claim, n))]
    published = f"The thesis had fewer errors by {', '.join(gains)}." if gains else "The thesis's text has no figures."
    more = f" with {claim.times} times the minutes" if claim.times > 1 else ""
    opening = [f"### {claim.title}", f"`{claim.method}` against `{claim.baseline}`{more}. {published}"]
    if not rows:
        return [*opening, "**Not measured here.**"]
    tally = "; ".join(f"{name} in {verdicts[name]} of {len(rows)}" for name in VERDICTS if verdicts[name])
    headings = ("target", "minutes", "difference", "fewer errors", "in the thesis", "verdict")
    return [*opening, f"**Here: {tally}.**", table(headings, rows)]


def _published_gain(claim: Claim, minutes: int) -> str:
    wer, baseline = map(PUBLISHED.get, claim.cells(minutes))
    return fewer_errors(wer, baseline) if wer and baseline else ""


def _rates(results: Results) -> str:
    baselines, rows = (TARGET_ONLY, CONTROL, "sce", "pdts"), []
    for cell, result in results.scores.items():
        rivals = baselines if cell.method.startswith("ts-ctm") else baselines[:2]
        differences = {name: results.difference(cell, Cell(name, cell.minutes)) for name in rivals}
        figures = [with_interval(result), str(PUBLISHED.get(cell, ""))]
        rows.append(
            [str(cell.minutes), f"`{cell.method}`", *figures, *(str(differences.get(n) or "") for n in baselines)]
        )
    return table(("minutes", "method", "WER", "in the thesis", *(f"− `{name}`" for name in baselines)), rows)


def plot(targets: Sequence[Results]) -> str:
    """The main methods only: all of them would hide each other."""
    rates = {each.name: {cell: result.wer for cell, result in each.scores.items()} for each in targets}
    rates["The thesis: GlobalPhone Spanish"] = PUBLISHED
    ticks: dict[float, str] = {n: str(n) for n in _minutes(cell for each in rates.values() for cell in each)}
    minutes = Axis("minutes of target speech (square-root scale)", ticks, math.sqrt)
    return line_plot({title: _lines(each) for title, each in rates.items()}, minutes, Axis("WER, %"))


def _lines(rates: Mapping[Cell, float]) -> Lines:
    lines = {name: [(cell.minutes, wer) for cell, wer in rates.items() if cell.method == name] for name in MAIN_METHODS}
    return {name: points for name, points in lines.items() if points}


def _minutes(cells: Iterable[Cell]) -> list[int]:
    return sorted({cell.minutes for cell in cells})
