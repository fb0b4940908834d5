"""Praat's TextGrid files, new or with tiers added."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from xlkaldi.formats.document import Document, milliseconds, seconds
from xlkaldi.formats.tiers import Tier, tiers, within
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

# Praat reads only the texts, and the numbers that stand alone. The rest of the long form is comment.
_VALUE = re.compile(r'"(?:[^"]|"")*"|!.*|(?<![^\s=])[-+]?[\d.]+(?:[eE][-+]?\d+)?(?!\S)')
_VALUES_PER_ITEM = {'"IntervalTier"': 3, '"TextTier"': 2}


def textgrid_text(document: Document) -> str:
    added, end = tiers(document), seconds(document.end)
    head = f"xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {len(added)}\nitem []:\n"
    body = "".join(_long(number, tier, "0", end) for number, tier in enumerate(added, 1))
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{head}{body}'


def extended_textgrid(document: Document, original: Path, encoding: str) -> str:
    """The text of `original`, with the new tiers after it in the same form, long or short."""
    text = _read(original, encoding)
    values = [each for each in _VALUE.finditer(text) if not each[0].startswith("!")]
    try:
        names = _tier_names([each[0] for each in values])
        start, end, size = values[2:5]
        first, last = milliseconds(float(start[0])), milliseconds(float(end[0]))
    except (ValueError, LookupError, OverflowError):
        fix = 'Open it in Praat, and choose "Save as text file"'
        raise InputError(original, "this is not a whole TextGrid in text form", fix) from None
    added = tiers(within(document, first, original), names)
    # The grid grows only if it would cut words off.
    latest = max((span.end for tier in added for span in tier.spans), default=last)
    new_end = end[0] if latest <= last else seconds(latest)
    write = _long if "xmin" in text[: start.start()] else _short
    body = "".join(write(number, tier, start[0], new_end) for number, tier in enumerate(added, len(names) + 1))
    head = text[: end.start()] + new_end + text[end.end() : size.start()] + str(len(names) + len(added))
    return f"{head}{text[size.end() :].rstrip()}\n{body}"


def _read(path: Path, encoding: str) -> str:
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    return "\n".join(read_lines(path, "utf-16" if is_utf16 else encoding))


def _tier_names(values: list[str]) -> list[str]:
    names, index = [], 5
    for _ in range(int(values[4])):
        kind, name, _, _, items = values[index : index + 5]
        names.append(name[1:-1].replace('""', '"'))
        index += 5 + _VALUES_PER_ITEM[kind] * max(0, int(items))
    if values[1] != '"TextGrid"' or index != len(values):
        raise ValueError
    return names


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
    first, last = milliseconds(float(start)), milliseconds(float(end))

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
