"""Building an HTML page as a tree, so that no word can become a tag, and the page's style sheet."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

Content = str | Element

# Should a tag ever get through, the browser still runs and fetches nothing.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"

STYLE = """
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2126; --faint: #566069; --rule: #d8dde2;
  --panel: #f1f4f7; --accent: #0b62a8 }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #15191d; --ink: #e5e9ed; --faint: #a3adb7; --rule: #39424b; --panel: #232a31; --accent: #6db6f2 }
}
body { margin: 0; background: var(--paper); color: var(--ink); font: 16px/1.5 system-ui, sans-serif }
main { max-width: 46rem; margin: auto; padding: 1rem 1rem 3rem; overflow-wrap: break-word }
h1 { font-size: 1.5rem }
h2 { font-size: 1.25rem; margin-top: 2.2rem; padding-top: 1rem; border-top: 1px solid var(--rule) }
h3 { font-size: 1rem; margin: 1.2rem 0 .3rem }
p { margin: .6rem 0 }
bdi { font-family: "Charis SIL", Charis, "Doulos SIL", "Gentium Plus", "Noto Serif", Cambria, "DejaVu Serif",
  serif; overflow-wrap: anywhere }
.headline strong { font-size: 2.8rem; line-height: 1.1; color: var(--accent) }
.note, th, small { color: var(--faint); font-size: .875rem }
small { display: block }
td > div { overflow-wrap: anywhere }
.scale { display: flex; justify-content: space-between; margin-top: 0 }
table { width: 100%; border-collapse: collapse; margin: .6rem 0 }
th, td { padding: .3rem .6rem .3rem 0; text-align: left; border-bottom: 1px solid var(--rule) }
.figure { text-align: right; font-variant-numeric: tabular-nums }
td.figure { white-space: nowrap }
.bar { height: .7rem; min-width: 14vmin; background: var(--rule); print-color-adjust: exact }
.bar span { display: block; height: 100%; background: var(--accent) }
.headline + .bar span { min-width: 2px }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)); gap: 0 2.5rem }
ol { padding-left: 1.5rem }
li::marker { font-weight: bold }
pre { margin: .4rem 0; padding: .5rem .7rem; background: var(--panel); overflow-x: auto;
  font: .85rem/1.5 ui-monospace, Consolas, "DejaVu Sans Mono", monospace }
summary { cursor: pointer; color: var(--accent); padding: .4rem 0 }
.picture { overflow-x: auto }
"""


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
