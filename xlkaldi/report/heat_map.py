"""A phone map's scores as a heat map, in SVG."""

from xml.etree.ElementTree import Element, tostring

import numpy as np

from xlkaldi.report.svg import canvas, draw
from xlkaldi.transfer.phone_map import PhoneMap

CELL, MARGIN = 18, 64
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
    width, height = max(MARGIN + CELL * (len(columns) + 1), 720), MARGIN + CELL * (len(ranked) + 2)
    svg = canvas(width, height)
    for n, other in enumerate(columns):
        draw(svg, "text", other, transform=f"translate({MARGIN + CELL * n + 13} {MARGIN - 5}) rotate(-70)")
    for n, (phone, row) in enumerate(ranked.items()):
        top = MARGIN + CELL * n
        draw(svg, "text", phone, text_anchor="end", x=MARGIN - 6, y=top + 13)
        shades = _shades(row, scores.higher_is_better)
        for column, other in enumerate(columns):
            cell = draw(svg, "rect", x=MARGIN + CELL * column, y=top, width=CELL - 2, height=CELL - 2, stroke_width=2)
            cell.set("fill", f"hsl(215 70% {97 - 72 * shades.get(other, 0):.0f}%)")
            cell.set("stroke", "darkorange" if other in chosen[phone] else "none")
            draw(cell, "title", f"{phone} as {other}: {row[other]:.3g}" if other in row else None)
    caption = f"Target phones down, source phones across: {scores.measure}. Darker is better in its row."
    draw(svg, "text", caption, x=MARGIN, y=height - 10)
    return svg


def _shades(row: dict[str, float], higher_is_better: bool) -> dict[str, float]:
    """From 1 for the best down to 0 for a count of nothing, or for the median distance."""
    if not row:
        return {}
    values = np.array(list(row.values()))
    blank = 0 if higher_is_better else np.median(values)
    shades = ((values - blank) / (values[0] - blank or 1)).clip(0, 1)
    # Many phones are a little nearer than the median, and would crowd out the few that are near.
    return dict(zip(row, (shades if higher_is_better else shades**3).tolist(), strict=True))
