"""Phone maps: which source phones stand in for each target phone, their scores, and the table that users edit."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.files import ENTRIES
from xlkaldi.text.tables import find_header, named_rows

if TYPE_CHECKING:
    import pandas

RUNNERS_UP = 4
MOST_PARTS = 5
_HEADINGS = {"phone": ("phone", "target"), "maps_to": ("maps_to", "source")}
_STAND_IN = re.compile(r"/(?P<phone>\S+?)/(?P<state>[0-9]?)(?=[\s/]|$)|(?P<bare>\S+)")


@dataclass(frozen=True, eq=False)
class PhoneMatrix:
    """A score for each pair of a target phone and a source phone.

    `values` is (targets, sources), with NaN for a phone that the speech lacks. `measure` says what they are.
    """

    targets: tuple[str, ...]
    sources: tuple[str, ...]
    values: np.ndarray
    measure: str
    higher_is_better: bool = False

    def ranked(self, phone: str) -> list[tuple[str, float]]:
        """Source phones with their values, best first, less those that have nothing in their favour."""
        row = self.values[self.targets.index(phone)]
        order = np.argsort(-row if self.higher_is_better else row, kind="stable")
        usable = row > 0 if self.higher_is_better else np.isfinite(row)
        return [(self.sources[n], float(row[n])) for n in order if usable[n]]

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame with a row for each target phone and a column for each source phone."""
        import pandas

        rows, columns = pandas.Index(self.targets, name="target"), pandas.Index(self.sources, name="source")
        return pandas.DataFrame(self.values, rows, columns)


class PhoneState(NamedTuple):
    phone: str
    state: int


class StandIn(NamedTuple):
    """A source phone, or one state of it, counted from 0."""

    phone: str
    state: int | None = None


def corresponding_state(state: int, count: int, other_count: int) -> int:
    """The state, of `other_count`, that lies as far through a phone as `state` of `count` does."""
    return (2 * state + 1) * other_count // (2 * count)


@dataclass(frozen=True)
class PhoneMap:
    """Each target phone's stand-ins, which share its states in order. It holds for any topology.

    `scores` compares every target phone with every source phone, and `counts` has how often each target phone occurs.
    """

    stand_ins: Mapping[str, tuple[StandIn, ...]]
    method: str = field(default="given", compare=False)
    scores: PhoneMatrix | None = field(default=None, compare=False, repr=False)
    counts: Mapping[str, int] = field(default_factory=dict, compare=False, repr=False)
    places: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # of a table's rows

    @classmethod
    def of_phones(cls, phones: Mapping[str, str]) -> "PhoneMap":
        """From one source phone for each target phone."""
        return cls({ours: (StandIn(theirs),) for ours, theirs in phones.items()})

    def changed(self, stand_ins: Mapping[str, tuple[StandIn, ...]]) -> "PhoneMap":
        """A copy in which these phones have these stand-ins."""
        return replace(self, stand_ins={**self.stand_ins, **stand_ins})

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame with a row for each target phone, and the columns of the table that `xlkaldi map` writes."""
        import pandas

        frame = pandas.DataFrame(_table_rows(self), columns=_Row._fields)
        return frame.astype({"heard": "Int64", "score": float}).set_index("phone")

    def states(self, phone: str, target: Inventory, source: Inventory) -> list[PhoneState]:
        """The source state for each state of `phone`. Silences and noises map to the source's silence."""
        spoken = not target.by_phone[phone] & target.nonspeech
        parts = self.stand_ins[phone] if spoken else (StandIn(source.unit(source.silence).phone),)
        count = target.states_of(phone)
        chain = [
            PhoneState(part.phone, corresponding_state(n, count, source.states_of(part.phone)))
            if part.state is None
            else PhoneState(part.phone, part.state)
            for part in parts
            for n in range(count)
        ]
        # The outer states are those that meet the neighbours, so a sequence keeps its first and its last.
        return [chain[n * (len(chain) - 1) // max(count - 1, 1)] for n in range(count)]


def format_stand_ins(parts: Iterable[StandIn]) -> str:
    return " ".join(f"/{part.phone}/{'' if part.state is None else part.state + 1}" for part in parts)


class _Row(NamedTuple):
    phone: str
    maps_to: str
    heard: int | None
    score: float | None
    runners_up: str


def _table_rows(phone_map: PhoneMap) -> list[_Row]:
    rows = []
    for phone, parts in phone_map.stand_ins.items():
        others = dict(phone_map.scores.ranked(phone)) if phone_map.scores else {}
        score = others.pop(parts[0].phone, None) if len({part.phone for part in parts}) == 1 else None
        runners_up = "  ".join(f"/{other}/ {round(value, 3):g}" for other, value in list(others.items())[:RUNNERS_UP])
        rows.append(_Row(phone, format_stand_ins(parts), phone_map.counts.get(phone), score, runners_up))
    return rows


def format_table(phone_map: PhoneMap) -> str:
    """Phones stand between slashes, so that a spreadsheet takes none for a number or a formula."""
    lines = ["\t".join(_Row._fields)]
    for row in _table_rows(phone_map):
        count = "" if row.heard is None else str(row.heard)
        score = "" if row.score is None else f"{round(row.score, 3):g}"
        lines.append("\t".join((f"/{row.phone}/", row.maps_to, count, score, row.runners_up)))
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
