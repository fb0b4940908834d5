"""A grid of shaded cells, in SVG."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from xlkaldi.report.svg import canvas, draw

CELL, LEAST_MARGIN, LETTER = 18, 64, 8


class Cell(NamedTuple):
    shade: float  # from 0, nearly white, to 1
    outlined: bool
    note: str | None  # shown under the pointer


def shaded_grid(rows: Sequence[str], columns: Sequence[str], cells: Sequence[Sequence[Cell]], caption: str) -> Element:
    margin = max(LEAST_MARGIN, LETTER * max(map(len, [*rows, *columns]), default=0))
    width, height = margin + max(CELL * (len(columns) + 1), 720 - LEAST_MARGIN), margin + CELL * (len(rows) + 2)
    svg = canvas(width, height)
    for n, name in enumerate(columns):
        draw(svg, "text", name, transform=f"translate({margin + CELL * n + 13} {margin - 5}) rotate(-70)")
    for n, (name, row) in enumerate(zip(rows, cells, strict=True)):
        top = margin + CELL * n
        draw(svg, "text", name, text_anchor="end", x=margin - 6, y=top + 13)
        for column, cell in enumerate(row):
            box = draw(svg, "rect", x=margin + CELL * column, y=top, width=CELL - 2, height=CELL - 2, stroke_width=2)
            box.set("fill", f"hsl(215 70% {97 - 72 * cell.shade:.0f}%)")
            box.set("stroke", "darkorange" if cell.outlined else "none")
            draw(box, "title", cell.note)
    draw(svg, "text", caption, x=margin, y=height - 10)
    return svg
