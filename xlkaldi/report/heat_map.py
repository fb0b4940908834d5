"""A phone map's scores as a heat map, in SVG."""

from xml.etree.ElementTree import Element, tostring

import numpy as np

from xlkaldi.report.grid import Cell, shaded_grid
from xlkaldi.transfer.phone_map import PhoneMap

SHOWN_FOR_EACH = 3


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
