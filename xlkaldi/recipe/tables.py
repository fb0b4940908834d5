"""The text tables of Kaldi's folders."""

from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines


def read_table(path: Path, made_by: str) -> dict[str, str]:
    """Each line's first field, and the rest. `made_by` names the stage that writes the file."""
    if not path.is_file():
        raise InputError(path, "this file is missing", f"Run {made_by} first")
    rows = (line.split(maxsplit=1) for line in read_lines(path))
    return {row[0]: row[1].strip() if len(row) > 1 else "" for row in rows if row}


def read_symbols(path: Path, made_by: str) -> tuple[str, ...]:
    """A symbol table, by id."""
    table = read_table(path, made_by)
    if list(table.values()) != [str(n) for n in range(len(table))]:
        raise InputError(path, "the ids don't count up from 0", f"Make it again with {made_by}")
    return tuple(table)
