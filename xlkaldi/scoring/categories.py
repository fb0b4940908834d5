"""Reading which utterances belong to which categories."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.scoring.lines import line_id
from xlkaldi.text import clean, read_lines
from xlkaldi.text.tables import split_rows

_NO_CATEGORY = "(none)"
_MOST_COLUMNS = 50

_Rows = list[tuple[int, list[str]]]


def read_categories(
    path: Path, encoding: str, ids: Collection[str], speakers: Mapping[str, str]
) -> dict[str, Sequence[str]]:
    """The `ids` in each category, from lines or a table's rows: an utterance's id or a speaker, and its categories."""
    lines, known = list(map(clean, read_lines(path, encoding))), {*ids, *map(line_id, speakers.values())}

    def recognised(layout: tuple[_Rows, int]) -> int:
        rows, column = layout
        return sum(len(cells) > max(column, 1) and line_id(cells[column]) in known for _, cells in rows)

    rows, column = max(_layouts(path, lines), key=recognised)
    listed = defaultdict[str, set[str]](set)
    for number, cells in rows:
        if len(cells) > column and (key := line_id(cells.pop(column))) in known:
            if not cells:
                raise InputError(f"{path}:{number}", "the line names no category", "Put a space and one after the id")
            listed[key].update(filter(None, cells))
    members = defaultdict(list)
    for key in ids:
        for category in listed[key] | listed[line_id(speakers.get(key, ""))] or {_NO_CATEGORY}:
            members[category].append(key)
    if set(members) == {_NO_CATEGORY}:
        fix = f"Start each line with a speaker, or an id like {next(iter(ids))!r}"
        raise InputError(path, "no line is about an utterance or a speaker of the reference", fix)
    _warn_of_twins(path, members)
    return dict(sorted(members.items()))


def _warn_of_twins(path: Path, categories: Iterable[str]) -> None:
    """They may be slips of typing, or differ on purpose as the tones `H` and `h` do."""
    seen: dict[str, str] = {}
    for name in sorted(categories):
        if (twin := seen.setdefault(normalize("NFKC", name).casefold().rstrip(". "), name)) != name:
            log.warning("%s: %r and %r count as two categories. Spell them alike if they are one.", path, twin, name)


def _layouts(path: Path, lines: Sequence[str]) -> Iterator[tuple[_Rows, int]]:
    """Each way to part the lines into cells, with a column that may hold the ids and speakers."""
    for delimiter in "\t,;":
        with suppress(InputError):  # a quote that is open under one delimiter is plain text under another
            rows = list(split_rows(path, lines, delimiter))
            width = max((len(cells) for _, cells in rows), default=0)
            yield from ((rows, column) for column in range(min(width, _MOST_COLUMNS) if width > 1 else 0))
    yield [(number, line.split()) for number, line in enumerate(lines, 1)], 0
