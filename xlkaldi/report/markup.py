"""Building an HTML page as a tree, so that no word can become a tag."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

from xlkaldi.report.style import STYLE

Content = str | Element

# Should a tag ever get through, the browser still runs and fetches nothing.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def tag(name: str, *contents: Content, kind: str = "", **attributes: str) -> Element:
    """`kind` is the element's class."""
    element = Element(name, attributes | ({"class": kind} if kind else {}))
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + content
        else:
            element.text = (element.text or "") + content
    return element


def word(text: str) -> Element:
    """In its own direction of writing, which leaves its neighbours in their places."""
    return tag("bdi", text, translate="no")


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]], figures: Sequence[int] = ()) -> Element:
    """The columns numbered in `figures` hold numbers."""

    def row(name: str, cells: Sequence[Content]) -> Element:
        return tag("tr", *(tag(name, cell, kind="figure" * (n in figures)) for n, cell in enumerate(cells)))

    return tag("table", tag("thead", row("th", headings)), tag("tbody", *(row("td", cells) for cells in rows)))


def bar(end: float, start: float = 0) -> Element:
    """From `start` to `end` percent of its track. It repeats a figure, so screen readers skip it."""
    start, end = min(start, 100), min(end, 100)
    filled = tag("span", style=f"margin-left: {start:.1f}%; width: {end - start:.1f}%")
    return tag("div", filled, kind="bar", **{"aria-hidden": "true"})


def document(title: str, *contents: Content) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", content=POLICY, **{"http-equiv": "Content-Security-Policy"}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", STYLE),
    )
    page = tag("html", head, tag("body", tag("main", tag("h1", title), *contents)), lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, 'unicode', method='html')}\n"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
