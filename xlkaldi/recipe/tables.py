"""The text tables of Kaldi's folders, and running Kaldi's programs on files that may crash them."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xlkaldi.kaldi.graphs import read_fst
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.errors import InputError, KaldiError, SetupError, parameter, shown
from xlkaldi.text import read_lines
from xlkaldi.text.files import ANY_TEXT

_MOST_DIGITS = 9
MOST_SECONDS = 300
MOST_MEMORY = 4 << 30  # a damaged size field can ask for any amount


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
        if shown(parameter("encoding")) not in error.fix:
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


def output_of(program: str, arguments: Sequence[str], content: bytes) -> str | None:
    """What `program` prints when it reads `content`, or None if it fails."""
    output = _run(program, arguments, content)
    return None if output is None else output.decode(errors="replace")


def rewritten(program: str, specifier: str, content: bytes) -> bytes:
    """`content` as a copying program writes it again, which is safe to read in this process."""
    if not (output := _run(program, [specifier, specifier], content)):
        raise KaldiError(f"{program} could not read it")
    return output


def read_foreign_fst(path: Path) -> bytes:
    """OpenFst aborts on a damaged size field, so one of its programs tries the file first."""
    ANY_TEXT.check_bytes(path.stat().st_size, path)
    if not _run("fstconvert", ["--fst_type=vector"], path.read_bytes()):
        raise InputError(path, "this is not a whole FST", "Make it again")
    return read_fst(path)


def _run(program: str, arguments: Sequence[str], content: bytes) -> bytes | None:
    path, pipe = programs_folder() / program, subprocess.PIPE
    if not path.is_file():
        raise SetupError(f"Kaldi's {program} is not in {path.parent}. Run `xlkaldi doctor`.")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen([path, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as process:
        if sys.platform == "linux":
            import resource

            with suppress(OSError, ValueError):
                resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(process.pid, resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        try:
            output, _ = process.communicate(content, MOST_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return None
    return None if process.returncode else output
