"""Telling interlinear text, whose markers, glosses and translations would pass for words, from plain text."""

import re
from collections.abc import Sequence
from pathlib import Path

from xlkaldi.runtime.errors import InputError

OPENING_LINES = 200  # enough to show the format
# Each format as ELAN's File > Import menu names it.
_BY_SUFFIX = {".cha": "CHAT", ".flextext": "FLEx", ".tbt": "Toolbox", ".sht": "Toolbox", ".sfm": "Toolbox"}
INTERLINEAR_SUFFIXES = tuple(_BY_SUFFIX)
_SIGNS = {
    # One unknown marker may be a Praat trigraph, such as \ng, at the start of a line.
    "Toolbox": re.compile(r"^\\(_sh|ref|tx|t)\s|^\\\w+\s(?s:.*)^\\\w+\s", re.MULTILINE),
    "CHAT": re.compile(r"^(@UTF8$|@Begin$|@Participants:|\*[A-Z0-9]{3}:\s|\*\w+:\t|%[a-z]{3}:\t)", re.MULTILINE),
    "FLEx": re.compile(r"<interlinear-text\b"),
}


def interlinear_format(path: Path, lines: Sequence[str] = ()) -> str | None:
    """The format that the file's name or its first `lines` show."""
    opening = "".join(f"{line.strip()}\n" for line in lines[:OPENING_LINES])
    return _BY_SUFFIX.get(path.suffix.lower()) or next((name for name in _SIGNS if _SIGNS[name].search(opening)), None)


def refuse_interlinear(path: Path, lines: Sequence[str] = ()) -> None:
    if name := interlinear_format(path, lines):
        kind = "FLExText" if name == "FLEx" else name
        fix = f'In ELAN, choose File > Import > "{name} File", link the recording, and give the .eaf that you save'
        raise InputError(path, f"this is a {kind} file, which has more in it than what was said", fix)
