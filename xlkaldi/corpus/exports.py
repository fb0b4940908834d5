"""Annotations as ELAN ("Tab-delimited Text") and Praat ("Down to Table") export them."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from xlkaldi.corpus.audio_folder import AUDIO_SUFFIXES
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.table import _HEADINGS, TimeColumn, TimeColumns, is_export_heading
from xlkaldi.corpus.tiers import Annotation, Document, Media, Tier
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.files import stream_lines
from xlkaldi.text.tables import heading_key, likeliest_delimiter, possible_headers, split_rows

_SOURCE_SUFFIXES = (".eaf", ".textgrid")
_FILE_SUFFIXES = AUDIO_SUFFIXES.union(_SOURCE_SUFFIXES)
# ELAN's line for a linked recording, and its line for each of several annotation files.
_REMARK = re.compile(r"#(?:(?P<media>.+) -- offset: (?P<offset>-?[0-9]+).*|(?P<source>.+\.eaf))", re.IGNORECASE)
_ANNOTATION_ID = re.compile(r" \[a[0-9]+\]$")
_TIME = re.compile(r"([0-9]+:[0-9]{2}:)?[0-9]+([.,][0-9]+)?([eE][-+][0-9]+)?|[0-9]+(:[0-9]{2}){3}")
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class _Layout:
    """`texts` are the columns of text with their tiers' names. Where a row names its own tier, that is in `tier`."""

    first_line: int
    delimiter: str
    width: int
    times: TimeColumns
    texts: Mapping[int, str | None]
    tier: int | None = None
    speaker: int | None = None
    files: Sequence[int] = ()
    headings: Sequence[str] = ()


class _Row(NamedTuple):
    """`texts` are by the names of their tiers."""

    start: float
    end: float
    speaker: str
    texts: Mapping[str | None, str]
    place: str


def is_export(path: Path, encoding: str) -> bool:
    # A pipe can be read only once.
    return path.is_file() and _layout(path, list(islice(_lines(path, encoding), _SAMPLE_ROWS))) is not None


def read_export(path: Path, reading: Reading) -> list[Document]:
    lines = list(_lines(path, reading.encoding))
    if not (layout := _layout(path, lines[:_SAMPLE_ROWS])):
        raise InputError(path, "this is not a table of annotations", "Give the .eaf or .TextGrid file itself")
    rows: dict[str, list[_Row]] = defaultdict(list)
    links: dict[str, list[Media]] = {}
    source, media, in_remarks = "", list[Media](), False
    # A title is blanked, and the remarks above the header stay.
    kept = [
        line if n >= layout.first_line or line.lstrip('"').startswith("#") else "" for n, line in enumerate(lines, 1)
    ]
    for number, cells in split_rows(path, kept, layout.delimiter):
        place = f"{path}:{number}"
        if remark := _REMARK.fullmatch(cells[0]):
            if not in_remarks:
                source, media, in_remarks = "", [], True
            source = source or remark["source"] or remark["media"]
            media += _linked(remark, place)
        elif cells != layout.headings and number >= layout.first_line:
            in_remarks, cells = False, cells + [""] * (len(layout.headings) - len(cells))
            name = max((cell for n in layout.files for cell in cells[n : n + 1]), key=len, default="") or source
            links[name] = media
            with reading.problems.contained():
                rows[name] += _rows(cells, layout, place)
    return [_document(path, name, links[name], list(_tiers(rows[name], reading))) for name in rows]


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Praat saves a table, like a TextGrid, in UTF-16 with a byte-order mark unless it is all ASCII."""
    with suppress(OSError), path.open("rb") as file:  # reading reports the fault
        if file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE):
            encoding = "utf-16"
    return stream_lines(path, encoding)


def _linked(remark: re.Match[str], place: str) -> list[Media]:
    if not remark["media"]:
        return []
    if remark["offset"].strip("-0"):
        problem = "the recording has an offset, and the table doesn't say whether its times include that"
        raise InputError(place, problem, "Give the .eaf file itself")
    return [Media([remark["media"].removeprefix("file://")])]


def _rows(cells: list[str], layout: _Layout, place: str) -> list[_Row]:
    """The row of `cells`, or none if it has no text."""
    if len(cells) <= max(layout.times.numbers) or any(cells[layout.width :]):
        raise InputError(place, "the row has other cells than the rest", "Export the table again")
    start, end = layout.times.span(cells, place)
    texts = {
        heading if layout.tier is None else clean_id(cells[layout.tier]): text
        for number, heading in layout.texts.items()
        # Praat writes ? in an empty cell, and ELAN can add each annotation's id.
        if (text := _ANNOTATION_ID.sub("", "".join(cells[number : number + 1]))) not in ("", "?")
    }
    if not texts:
        return []
    if end is None or not (layout.times.start and cells[layout.times.start.number]):
        raise InputError(place, "the row lacks a time", "Fill it in, or delete the row")
    return [_Row(start, end, "" if layout.speaker is None else clean_id(cells[layout.speaker]), texts, place)]


def _tiers(rows: Sequence[_Row], reading: Reading) -> Iterator[Tier]:
    by_tier: dict[str | None, list[_Row]] = defaultdict(list)
    for row in rows:
        for name in row.texts:
            by_tier[name].append(row)
    for name, own in by_tier.items():
        spans: dict[tuple[float, float, str], Annotation] = {}
        for each in _annotations(name, own):
            if (twin := spans.setdefault((each.start, each.end, each.speaker), each)).text != each.text:
                problem = f"the same stretch has another text at {twin.place}"
                reading.problems.fail(InputError(each.place, problem, "Keep one, or export with the tiers' names"))
        speakers = {row.speaker for row in own}
        yield Tier(name, list(spans.values()), speakers.pop() if len(speakers) == 1 else "")


def _annotations(tier: str | None, rows: Sequence[_Row]) -> list[Annotation]:
    """ELAN can repeat a sentence on the row of each of its words, with that word's times."""
    found: list[Annotation] = []
    for before, row in zip([None, *rows], rows, strict=False):
        text = row.texts[tier]
        is_repeated = before and before.end == row.start and before.texts[tier] == text
        # A text of one word, with the same on the other tiers, was said twice.
        if before and is_repeated and len(row.texts) > 1 and (" " in text or before.texts != row.texts):
            found[-1] = replace(found[-1], end=row.end)
        else:
            found.append(Annotation(row.start, row.end, text, row.place, row.speaker))
    return found


def _document(path: Path, source: str, media: Sequence[Media], tiers: Sequence[Tier]) -> Document:
    """`source` is the annotation file or the recording that the rows name, if any."""
    if not source:
        return Document(path, tiers)
    file = PurePosixPath(source.replace("\\", "/").removeprefix("file://"))
    name = str(file).removesuffix(file.suffix) if file.suffix.lower() in _FILE_SUFFIXES else str(file)
    recording = str(file) if file.suffix.lower() in AUDIO_SUFFIXES else f"{name}.wav"
    is_below = not re.match(r"/|\.\./|[A-Za-z]:", name)
    return Document(path, tiers, [*media, Media([recording])], name if is_below else name.rpartition("/")[2])


def _layout(path: Path, lines: Sequence[str]) -> _Layout | None:
    """None for a table with one utterance a row and an audio column, and for what is no table."""
    for number, delimiter, headings in possible_headers(lines):
        keys = set(map(heading_key, headings))
        has_tiers = "tier" in keys and keys.isdisjoint(_HEADINGS["id"] + _HEADINGS["channel"])
        if keys.intersection(_HEADINGS["audio"]) and not has_tiers and not any(map(is_export_heading, headings)):
            return None
        try:
            times = TimeColumns.named(headings, f"{path}:{number}")
        except InputError:
            continue  # a sentence may have the word "start" between commas
        if times.start and len(headings) > len(times.numbers):
            return _headed_layout(path, lines, _Layout(number, delimiter, len(headings), times, {}, headings=headings))
    return _bare_layout(path, lines)


def _headed_layout(path: Path, lines: Sequence[str], header: _Layout) -> _Layout | None:
    keys = list(map(heading_key, header.headings))
    rows = split_rows(path, lines, header.delimiter, header.first_line + 1)
    first = next((cells for _, cells in rows if not _REMARK.fullmatch(cells[0])), [])
    suffixes = {(n, PurePosixPath(cell).suffix.lower()) for n, cell in enumerate(first)}
    files = {n for n, suffix in suffixes if suffix in _FILE_SUFFIXES}
    files.update(n for n, key in enumerate(keys) if key in _HEADINGS["audio"])
    tier, text, speaker = (
        next((keys.index(name) for name in names if name in keys), None)
        for names in (("tier",), _HEADINGS["text"], _HEADINGS["speaker"])
    )
    names_audio = set(keys).intersection(_HEADINGS["audio"]) and not any(
        each in _SOURCE_SUFFIXES for _, each in suffixes
    )
    others = header.times.numbers.union(files, (n for n, key in enumerate(keys) if key in _HEADINGS["id"]))
    texts: dict[int, str | None] = {
        n: clean_id(name) for n, name in enumerate(header.headings) if n not in others and n not in (speaker, tier)
    }
    if not first or (names_audio and tier is None and (text is not None or not texts)):
        return None
    # In ELAN's table each further column is a tier, and one that is named "text" may be any of them.
    if tier is not None or not any(" - " in header.headings[n] for n in header.times.numbers):
        if text is None:  # a table of measurements
            return None
        texts = {text: None}
    return replace(header, texts=texts, tier=tier, speaker=speaker, files=sorted(files))


def _bare_layout(path: Path, lines: Sequence[str]) -> _Layout | None:
    """ELAN's default has no header: perhaps a tier and its participant, then the times, the text and perhaps files."""
    delimiter = likeliest_delimiter(lines)
    try:
        filled = {n: cells for n, cells in split_rows(path, lines, delimiter) if not _REMARK.fullmatch(cells[0])}
    except InputError:
        return None
    wide = {number: cells for number, cells in filled.items() if sum(map(bool, cells)) > 2}
    rows = list(wide.values())
    if 2 * len(rows) < len(filled) or not rows or PurePosixPath(rows[0][0]).suffix.lower() in AUDIO_SUFFIXES:
        return None
    if not any(map(_TIME.fullmatch, rows[0])):  # a header, with times that we don't know
        return None
    columns = list(zip(*rows, strict=False))
    for first in range(3):
        units = list(takewhile(bool, map(_unit, columns[first : max(map(len, rows)) - 1])))
        # Whole numbers between commas are likelier a sentence than milliseconds.
        if (delimiter == "\t" or set(units) != {"msec"}) and (times := _bare_times(units, first, rows[-1])):
            text = first + len(units)
            if not any(letter.isalpha() for row in rows for letter in "".join(row[text : text + 1])):
                return None  # a table of measurements
            files = [n for n in range(text + 1, len(columns)) if columns[n][0].lower().endswith(_SOURCE_SUFFIXES)]
            tier, speaker = (column if column < first else None for column in (0, 1))
            # ELAN quotes its cells, so a further one after a comma is the rest of a text that has lost its quotes.
            width = max([text, *files]) + 1 if delimiter != "\t" else max(len(columns), text + 1)
            return _Layout(min(wide), delimiter, width, times, {text: None}, tier, speaker, files)
    return None


def _unit(column: Sequence[str]) -> str:
    """ELAN's name for the form of the times in `column`, or nothing if most of its cells are no times."""
    if 2 * len(times := list(filter(_TIME.fullmatch, column))) <= len(column):
        return ""
    if colons := times[0].count(":"):
        return "hh_mm_ss_ms" if colons == 2 else "time code"
    return "msec" if all(map(str.isdigit, times)) else "ss_msec"


def _bare_times(units: list[str], first: int, row: list[str]) -> TimeColumns | None:
    """The start, the end and perhaps the duration each come in the same units."""
    count = len(set(units))
    # A time code does not show its frame rate.
    if not units or units[0] == "time code" or units not in (2 * units[:count], 3 * units[:count]):
        return None
    start, end, duration = (TimeColumn(first + count * role, units[0]) for role in range(3))
    numbers = frozenset(range(first, first + len(units)))
    if len(units) == 3 * count:
        try:
            ends = [TimeColumns(start, *rest).span(row, "")[1] or 0 for rest in ((end, None), (None, duration))]
        except InputError:
            return None
        if abs(ends[0] - ends[1]) > 0.01:
            return None
    return TimeColumns(start, end, None, numbers)
