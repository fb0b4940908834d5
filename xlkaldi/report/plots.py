"""A phone map's heat map, and the DET curves and confusions of language identification."""

from collections.abc import Mapping
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, tostring

import numpy as np
from scipy.special import ndtri

from xlkaldi.report.svg import Axis, Cell, line_plot, shaded_grid
from xlkaldi.transfer.phone_map import PhoneMap

if TYPE_CHECKING:
    from xlkaldi.lid.evaluation import Evaluation

SHOWN_FOR_EACH = 3

TICKS = {percent / 100: f"{percent:g}" for percent in (0.1, 0.5, 2, 5, 10, 20, 40, 60)}
STEPS_PER_DEVIATE = 100

Curve = tuple[np.ndarray, np.ndarray]  # rates of false alarms and of misses


def heat_map(phone_map: PhoneMap) -> str:
    return tostring(heat_map_picture(phone_map), "unicode")


def heat_map_picture(phone_map: PhoneMap) -> Element:
    """A row for each target phone, darker where a source phone suits it better. The chosen ones are outlined."""
    scores = phone_map.scores
    if scores is None:
        raise ValueError("a map that was given, not found, has no scores")
    chosen = {phone: [part.phone for part in parts] for phone, parts in phone_map.stand_ins.items()}
    ranked = {phone: dict(scores.ranked(phone)) for phone in scores.targets}
    # Each row's winner opens a column before any runner-up does, which lays the winners along a diagonal.
    winners = [other for phone in ranked for other in chosen[phone]]
    columns = list(dict.fromkeys(winners + [other for row in ranked.values() for other in list(row)[:SHOWN_FOR_EACH]]))
    shades = {phone: _shades(row, scores.higher_is_better) for phone, row in ranked.items()}

    def cell(phone: str, other: str) -> Cell:
        note = f"{phone} as {other}: {ranked[phone][other]:.3g}" if other in ranked[phone] else None
        return Cell(shades[phone].get(other, 0), other in chosen[phone], note)

    caption = f"Target phones down, source phones across: {scores.measure}. Darker is better in its row."
    return shaded_grid(list(ranked), columns, [[cell(phone, other) for other in columns] for phone in ranked], caption)


def _shades(row: dict[str, float], higher_is_better: bool) -> dict[str, float]:
    """From 1 for the best down to 0 for a count of nothing, or for the median distance."""
    if not row:
        return {}
    values = np.array(list(row.values()))
    blank = 0 if higher_is_better else np.median(values)
    shades = ((values - blank) / (values[0] - blank or 1)).clip(0, 1)
    # Many phones are a little nearer than the median, and would crowd out the few that are near.
    return dict(zip(row, (shades if higher_is_better else shades**3).tolist(), strict=True))


def det_plot(panels: Mapping[str, Mapping[str, Curve]]) -> str:
    """A panel for each title, with named curves. The axes are normal deviates, on which Gaussian scores give lines."""
    lines = {title: {name: _visible(curve) for name, curve in curves.items()} for title, curves in panels.items()}
    return line_plot(lines, Axis("false alarms (%)", TICKS, ndtri), Axis("misses (%)", TICKS, ndtri))


def confusion_plot(evaluation: "Evaluation") -> str:
    cells = [
        [
            Cell(count / sum(row.values()), answer == evaluation.right_answer(spoken), f"{spoken} as {answer}: {count}")
            for answer, count in row.items()
        ]
        for spoken, row in evaluation.confusions.items()
    ]
    caption = "Spoken languages down, answers across. Darker is commoner in its row. Outlined is right."
    return tostring(shaded_grid(list(evaluation.confusions), evaluation.possible_answers, cells, caption), "unicode")


def _visible(curve: Curve) -> list[tuple[float, float]]:
    """Rates beyond the axes move to their edges, and points too close to tell apart become one."""
    points = np.column_stack(curve).clip(min(TICKS), max(TICKS))
    _, first = np.unique(np.round(ndtri(points) * STEPS_PER_DEVIATE), axis=0, return_index=True)
    return [(across, up) for across, up in points[np.sort(first)].tolist()]
