"""The text tables of Kaldi's folders."""

from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_MOST_DIGITS = 9


def require_file(path: Path, made_by: str) -> Path:
    """`made_by` names the stage that writes the file."""
    if not path.is_file():
        raise InputError(path, "this file is missing", f"Check the folder's name, or run {made_by} first")
    return path


def is_count(field: str) -> bool:
    """Whether it is a whole number that Kaldi's 32 bits can hold."""
    return field.isdecimal() and len(field) <= _MOST_DIGITS


def read_rows(path: Path, made_by: str) -> list[list[str]]:
    """The fields of each line."""
    require_file(path, made_by)
    try:
        return [line.split() for line in read_lines(path)]
    except InputError as error:
        if "--encoding" not in error.fix:
            raise
        # The steps have no --encoding option.
        raise InputError(error.place, error.problem, "Make it a readable file in UTF-8") from None


def read_table(path: Path, made_by: str) -> dict[str, str]:
    """Each line's first field, and the rest."""
    table: dict[str, str] = {}
    for number, fields in enumerate(read_rows(path, made_by), 1):
        if fields and fields[0] in table:
            raise InputError(f"{path}:{number}", f"{fields[0]} is listed twice", "Keep one of the lines")
        if fields:
            table[fields[0]] = " ".join(fields[1:])
    return table


def read_symbols(path: Path, made_by: str) -> tuple[str, ...]:
    """A symbol table, by id."""
    table = read_table(path, made_by)
    by_id = {number: symbol for symbol, number in table.items()}
    if not table or by_id.keys() != set(map(str, range(len(table)))):
        raise InputError(path, "the ids don't count up from 0", f"Make it again with {made_by}")
    return tuple(by_id[str(number)] for number in range(len(table)))
