"""Praat's TextGrid files, new or with tiers added."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from xlkaldi.corpus.problems import Problems
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.textgrid import _TOKEN, is_cut_out, read_textgrid
from xlkaldi.formats.document import Document, milliseconds, seconds
from xlkaldi.formats.tiers import Tier, tiers, within
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.markup import read_declared


def textgrid_text(document: Document) -> str:
    added, end = tiers(document), seconds(document.end)
    head = f"xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {len(added)}\nitem []:\n"
    body = "".join(_long(number, tier, "0", end) for number, tier in enumerate(added, 1))
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{head}{body}'


def extended_textgrid(document: Document, original: Path, encoding: str) -> str:
    """The text of `original`, with the new tiers after it in the same form, long or short."""
    (grid,) = read_textgrid(original, Reading(encoding, problems=Problems(gathering=True)))  # refuses a damaged file
    text = read_declared(original, encoding)
    tokens = list(_TOKEN.finditer(text))
    numbers = [token for token in tokens if token.lastgroup == "number"]
    if len(numbers) < 3:
        raise InputError(original, "this TextGrid has no tiers", "Leave out --add-to")
    start, end, size = numbers[:3]
    first, last, count = _time(start[0]), _time(end[0]), int(float(size[0]))
    shift = first if is_cut_out(*grid.extent, document.end / 1000) else 0
    added = [
        replace(tier, spans=[replace(span, start=span.start + shift, end=span.end + shift) for span in tier.spans])
        for tier in tiers(within(document, first - shift, original), {token["string"] for token in tokens})
    ]
    # The grid grows only if it would cut words off.
    latest = max((span.end for tier in added for span in tier.spans), default=last)
    new_end = end[0] if latest <= last else seconds(latest)
    write = _long if "xmin" in text[: start.start()] else _short
    body = "".join(write(number, tier, start[0], new_end) for number, tier in enumerate(added, count + 1))
    head = text[: end.start()] + new_end + text[end.end() : size.start()] + str(count + len(added))
    return f"{head}{text[size.end() :].rstrip()}\n{body}"


def _time(text: str) -> int:
    return milliseconds(float(text.replace(",", ".")))


def _long(number: int, tier: Tier, start: str, end: str) -> str:
    intervals = list(_intervals(tier, start, end))
    head = ['class = "IntervalTier"', f"name = {_quoted(tier.name)}", f"xmin = {start}", f"xmax = {end}"]
    rows = [*head, f"intervals: size = {len(intervals)}"]
    for index, (low, high, text) in enumerate(intervals, 1):
        rows += [f"intervals [{index}]:", f"    xmin = {low}", f"    xmax = {high}", f"    text = {text}"]
    return f"    item [{number}]:\n" + "".join(f"        {row}\n" for row in rows)


def _short(number: int, tier: Tier, start: str, end: str) -> str:
    intervals = list(_intervals(tier, start, end))
    rows = ['"IntervalTier"', _quoted(tier.name), start, end, str(len(intervals))]
    return "".join(f"{row}\n" for row in [*rows, *(value for interval in intervals for value in interval)])


def _intervals(tier: Tier, start: str, end: str) -> Iterator[tuple[str, str, str]]:
    """They fill the tier, whose two ends keep their own digits."""
    first, last = _time(start), _time(end)

    def spelt(time: int) -> str:
        return {first: start, last: end}.get(time) or seconds(time)

    time = first
    for span in tier.spans:
        if span.start > time:
            yield spelt(time), spelt(span.start), '""'
        yield spelt(span.start), spelt(span.end), _quoted(span.text)
        time = span.end
    if time < last or not tier.spans:
        yield spelt(time), end, '""'


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
