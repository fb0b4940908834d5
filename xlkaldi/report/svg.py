"""Drawing in SVG: grids of shaded cells, and line plots."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

CELL, LEAST_MARGIN, LETTER = 18, 64, 8

WIDTH, HEIGHT = 340, 240  # of one panel's frame
LEFT, TOP, RIGHT, BOTTOM = 60, 34, 20, 52
COLUMNS, LEGEND_WIDTH, LEGEND_ROW = 2, 190, 20
MOST_MARKED_POINTS = 20
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7")
DASHES = ("none", "7 4", "2 3")

Lines = Mapping[str, Sequence[tuple[float, float]]]  # (x, y) points, by name


def canvas(width: int, height: int) -> Element:
    style = "font: 13px sans-serif; background: white"
    return Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), style=style)


def draw(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> Element:
    """Add an element to `parent`. An underscore in an attribute's name stands for a hyphen."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{value:g}")
    element.text = text
    return element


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


@dataclass(frozen=True)
class Axis:
    """`ticks` labels two or more values, and the outermost end the axis. Without it, round values span the points.

    Equal steps of `transform` are equally far apart. Points that it makes infinite or NaN are left out.
    """

    title: str
    ticks: Mapping[float, str] | None = None
    transform: Callable[[float], float] = float

    def shows(self, value: float) -> bool:
        return math.isfinite(self.transform(value))

    def fitted(self, values: Sequence[float]) -> tuple[Mapping[float, str], Callable[[float], float]]:
        """The ticks, and a function that gives a value's place, from 0 at the axis's start to 1 at its end."""
        ticks = self.ticks or {value: f"{value:g}" for value in _round_values(values) if self.shows(value)}
        spanned = [self.transform(value) for value in self.ticks or [*ticks, *values]]
        low, high = min(spanned), max(spanned)
        return ticks, lambda value: (self.transform(value) - low) / (high - low or 1)


def line_plot(panels: Mapping[str, Lines], x: Axis, y: Axis) -> str:
    """A panel for each title in `panels`. A name has one look in all of them, and one entry in the legend."""
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    looks = dict(zip(names, cycle(product(DASHES, COLOURS))))
    across, down = LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM
    width, height = across * min(len(panels), COLUMNS), down * math.ceil(len(panels) / COLUMNS)
    svg = canvas(width + LEGEND_WIDTH, max(height, TOP + LEGEND_ROW * len(names)))
    for n, (title, lines) in enumerate(panels.items()):
        panel = draw(svg, "g", transform=f"translate({n % COLUMNS * across + LEFT} {n // COLUMNS * down + TOP})")
        draw(panel, "text", title, y=-12, font_weight="bold")
        _draw_panel(panel, lines, x, y, looks)
    for n, name in enumerate(names):
        row = TOP + LEGEND_ROW * n + 6
        _draw_line(svg, name, [(width, row), (width + 28, row)], looks[name])
        draw(svg, "text", name, x=width + 38, y=row + 4)
    return tostring(svg, "unicode")


def _draw_panel(panel: Element, lines: Lines, x: Axis, y: Axis, looks: Mapping[str, tuple[str, str]]) -> None:
    lines = {name: [(a, b) for a, b in points if x.shows(a) and y.shows(b)] for name, points in lines.items()}
    x_ticks, x_place = x.fitted([a for points in lines.values() for a, _ in points])
    y_ticks, y_place = y.fitted([b for points in lines.values() for _, b in points])
    for value, label in x_ticks.items():
        left = WIDTH * x_place(value)
        draw(panel, "line", x1=left, x2=left, y1=0, y2=HEIGHT, stroke="gainsboro")
        draw(panel, "text", label, x=left, y=HEIGHT + 19, text_anchor="middle")
    for value, label in y_ticks.items():
        top = HEIGHT * (1 - y_place(value))
        draw(panel, "line", x1=0, x2=WIDTH, y1=top, y2=top, stroke="gainsboro")
        draw(panel, "text", label, x=-8, y=top + 4, text_anchor="end")
    draw(panel, "text", x.title, x=WIDTH / 2, y=HEIGHT + 39, text_anchor="middle")
    draw(panel, "text", y.title, transform=f"translate(-44 {HEIGHT / 2:g}) rotate(-90)", text_anchor="middle")
    # An inner picture cuts off what lies beyond the axes, but for a rim that keeps marks on the edge whole.
    box = {"x": -4, "y": -4, "width": WIDTH + 8, "height": HEIGHT + 8}
    inside = draw(panel, "svg", None, viewBox=" ".join(map(str, box.values())), **box)
    for name, points in lines.items():
        _draw_line(inside, name, [(WIDTH * x_place(a), HEIGHT * (1 - y_place(b))) for a, b in points], looks[name])


def _draw_line(parent: Element, name: str, places: Sequence[tuple[float, float]], look: tuple[str, str]) -> None:
    dashes, colour = look
    points = " ".join(f"{left:.1f},{top:.1f}" for left, top in places)
    line = draw(parent, "polyline", points=points, fill="none", stroke=colour, stroke_width=2, stroke_dasharray=dashes)
    draw(line, "title", name)
    for left, top in places if len(places) <= MOST_MARKED_POINTS else ():
        draw(parent, "circle", cx=left, cy=top, r=3.5, fill=colour)


def _round_values(values: Sequence[float]) -> list[float]:
    """Up to eight evenly spaced round numbers that span `values`."""
    low, high = min(values, default=0), max(values, default=0)
    if low == high:
        high += abs(high) / 10 or 1
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 6 >= high - low)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
