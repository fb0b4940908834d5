"""DET curves and confusions of language identification, in SVG."""

from collections.abc import Mapping
from xml.etree.ElementTree import tostring

import numpy as np
from scipy.special import ndtri

from xlkaldi.lid.evaluation import Evaluation
from xlkaldi.report.grid import Cell, shaded_grid
from xlkaldi.report.line_plot import Axis, line_plot

TICKS = {percent / 100: f"{percent:g}" for percent in (0.1, 0.5, 2, 5, 10, 20, 40, 60)}
STEPS_PER_DEVIATE = 100

Curve = tuple[np.ndarray, np.ndarray]  # rates of false alarms and of misses


def det_plot(panels: Mapping[str, Mapping[str, Curve]]) -> str:
    """A panel for each title, with named curves. The axes are normal deviates, on which Gaussian scores give lines."""
    lines = {title: {name: _visible(curve) for name, curve in curves.items()} for title, curves in panels.items()}
    return line_plot(lines, Axis("false alarms (%)", TICKS, ndtri), Axis("misses (%)", TICKS, ndtri))


def confusion_plot(evaluation: Evaluation) -> str:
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
