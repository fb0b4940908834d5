"""A phone map's scores as a heat map, in SVG."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from xlkaldi.transfer.phone_map import PhoneMap

CELL, MARGIN = 18, 64
SHOWN_FOR_EACH = 3


def heat_map(phone_map: PhoneMap) -> str:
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
    style = "font: 13px sans-serif; background: white"
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), style=style)
    for n, other in enumerate(columns):
        SubElement(svg, "text", transform=f"translate({MARGIN + CELL * n + 13} {MARGIN - 5}) rotate(-70)").text = other
    for n, (phone, row) in enumerate(ranked.items()):
        top = MARGIN + CELL * n
        SubElement(svg, "text", {"text-anchor": "end"}, x=str(MARGIN - 6), y=str(top + 13)).text = phone
        shades = _shades(row, scores.higher_is_better)
        for column, other in enumerate(columns):
            box = {"x": MARGIN + CELL * column, "y": top, "width": CELL - 2, "height": CELL - 2, "stroke-width": 2}
            cell = SubElement(svg, "rect", {name: str(value) for name, value in box.items()})
            cell.set("fill", f"hsl(215 70% {97 - 72 * shades.get(other, 0):.0f}%)")
            cell.set("stroke", "darkorange" if other in chosen[phone] else "none")
            SubElement(cell, "title").text = f"{phone} as {other}: {row[other]:.3g}" if other in row else None
    caption = f"Target phones down, source phones across: {scores.measure}. Darker is better in its row."
    SubElement(svg, "text", x=str(MARGIN), y=str(height - 10)).text = caption
    return tostring(svg, "unicode")


def _shades(row: dict[str, float], higher_is_better: bool) -> dict[str, float]:
    """From 1 for the best down to 0 for a count of nothing, or for the median distance."""
    if not row:
        return {}
    values = np.array(list(row.values()))
    blank = 0 if higher_is_better else np.median(values)
    shades = ((values - blank) / (values[0] - blank or 1)).clip(0, 1)
    # Many phones are a little nearer than the median, and would crowd out the few that are near.
    return dict(zip(row, (shades if higher_is_better else shades**3).tolist(), strict=True))
