"""A phone map as a table that a linguist can edit and pass back."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.files import ENTRIES
from xlkaldi.text.tables import find_header, named_rows
from xlkaldi.transfer.phone_map import PhoneMap, StandIn

RUNNERS_UP = 4
MOST_PARTS = 5
_HEADINGS = {"phone": ("phone", "target"), "maps_to": ("maps_to", "source")}
_STAND_IN = re.compile(r"/(?P<phone>\S+?)/(?P<state>[0-9]?)(?=[\s/]|$)|(?P<bare>\S+)")


def format_stand_ins(parts: Iterable[StandIn]) -> str:
    return " ".join(f"/{part.phone}/{'' if part.state is None else part.state + 1}" for part in parts)


def format_table(phone_map: PhoneMap) -> str:
    """Phones stand between slashes, so that a spreadsheet takes none for a number or a formula."""
    lines = ["phone\tmaps_to\theard\tscore\trunners_up"]
    for phone, parts in phone_map.stand_ins.items():
        others = dict(phone_map.scores.ranked(phone)) if phone_map.scores else {}
        score = others.pop(parts[0].phone, None) if len({part.phone for part in parts}) == 1 else None
        cells = (
            f"/{phone}/",
            format_stand_ins(parts),
            str(phone_map.counts.get(phone, "")),
            "" if score is None else f"{round(score, 3):g}",
            "  ".join(f"/{other}/ {round(value, 3):g}" for other, value in list(others.items())[:RUNNERS_UP]),
        )
        lines.append("\t".join(cells))
    return "\n".join(lines) + "\n"


def read_table(path: str | Path, encoding: str = "utf-8") -> PhoneMap:
    """Only the columns `phone` and `maps_to` are read."""
    path = Path(path)
    lines = read_lines(path, encoding, ENTRIES)
    header = find_header(path, lines, _HEADINGS, required=tuple(_HEADINGS))
    if header is None:
        fix = "Start from the table that `xlkaldi map` prints"
        raise InputError(f"{path}:1", "no header row names the columns 'phone' and 'maps_to'", fix)
    stand_ins, places = dict[str, tuple[StandIn, ...]](), dict[str, str]()
    for line, row in named_rows(path, lines, header):
        place, ours, theirs = f"{path}:{line}", _parse(row["phone"]), _parse(row["maps_to"])
        if len(ours) != 1 or ours[0].state is not None or not 1 <= len(theirs) <= MOST_PARTS:
            problem = f"a row needs one phone, and from 1 to {MOST_PARTS} that it maps to"
            raise InputError(place, problem, "Write them as in /ai/ and /a/ /i/, or delete the row")
        if stand_ins.setdefault(phone := ours[0].phone, theirs) != theirs:
            raise InputError(place, f"/{phone}/ is mapped otherwise at {places[phone]}", "Keep one of the rows")
        places[phone] = place
    if not stand_ins:
        raise InputError(path, "the table has no rows", "Add a row for each phone to map")
    return PhoneMap(stand_ins, places=places)


def _parse(cell: str) -> tuple[StandIn, ...]:
    return tuple(
        StandIn(match["phone"] or match["bare"], int(match["state"]) - 1 if match["state"] else None)
        for match in _STAND_IN.finditer(cell)
    )


def spelt_as_in(symbol: str, known: Collection[str]) -> str:
    """`g` typed for `ɡ`, or `:` for `ː`, is the same phone."""
    return symbol if symbol in known else Phone.parse(symbol).symbol
