"""Reading text files and XML, and refusing those that are too large or hold interlinear text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from xlkaldi.runtime.errors import InputError, parameter

_NAME_THE_ENCODING = (
    f"Save the file as UTF-8, or name its encoding with {parameter('encoding')} (such as utf-16 or cp1252)"
)
_GZIP_MAGIC = b"\x1f\x8b"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_OPENING_BYTES = 1 << 16
# Files are decoded in blocks, so a fault is marked in order to be found on its own line. No text has a lone surrogate.
_UNDECODABLE, _MARK_FAULTS = "\ud800", "xlkaldi-mark"
codecs.register_error(_MARK_FAULTS, lambda error: (_UNDECODABLE, error.end))

MOST_LINES = 30_000_000
MOST_MARKS_IN_A_ROW = 1000  # composing accents takes time that is quadratic in their number
_MARK = r"[^\w\s\x00-\x7f]"
_ROW_OF_MARKS = re.compile(f"(?<!{_MARK}){_MARK}{{{MOST_MARKS_IN_A_ROW + 1}}}")
_BLOCK_BYTES = 1 << 20

MOST_BYTES = 200_000_000
DEEPEST_XML = 100

_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")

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


@dataclass(frozen=True)
class Limits:
    """The largest file and line that are read, so that a wrong file or a gzip bomb cannot fill the memory."""

    most_bytes: int = 10**9
    longest_line: int = 10_000_000

    def check_bytes(self, size: int, place: object) -> None:
        if size > self.most_bytes:
            problem = f"its content is larger than the limit of {self.most_bytes // 10**6:,} MB"
            raise InputError(place, problem, "Check that it is the right file, or make it smaller")

    def check_file(self, file: BufferedIOBase, place: object) -> None:
        """Measures all of `file` without keeping any, and rewinds it."""
        size = feeds = returns = 0
        while block := file.read(_BLOCK_BYTES):
            size, feeds = size + len(block), feeds + block.count(b"\n")
            returns += block.count(b"\r") if b"\r" in block else 0
            self.check_bytes(size, place)
            if max(feeds, returns) > MOST_LINES:
                raise InputError(place, f"it has more lines than the limit of {MOST_LINES:,}", "Make it shorter")
        file.seek(0)

    def check_line(self, line: str, place: str) -> None:
        if len(line.removesuffix("\n")) > self.longest_line:
            problem = f"this line is longer than the limit of {self.longest_line:,} characters"
            raise InputError(place, problem, "Check that it is the right file, or break the line up")
        if not line.isascii() and _ROW_OF_MARKS.search(line):
            raise InputError(place, f"this has over {MOST_MARKS_IN_A_ROW:,} accents or symbols in a row", "Delete them")


ANY_TEXT = Limits()
ENTRIES = Limits(longest_line=10_000)  # lexicons, spelling rules and phone maps
_ANNOTATIONS = Limits(MOST_BYTES, longest_line=MOST_BYTES)  # XML and TextGrids, which may be one line


def read_lines(path: str | os.PathLike[str], encoding: str = "utf-8", limits: Limits = ANY_TEXT) -> list[str]:
    """The lines of a file, without their endings or a byte-order mark. Line n is at index n - 1."""
    return list(stream_lines(path, encoding, limits))


def stream_lines(path: str | os.PathLike[str], encoding: str = "utf-8", limits: Limits = ANY_TEXT) -> Iterator[str]:
    """`read_lines`, one line at a time. The file may be gzipped."""
    try:
        with Path(path).open("rb") as file:
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
            if file.seekable():
                limits.check_bytes(os.fstat(file.fileno()).st_size, path)
                limits.check_file(unpacked, path)
            with io.TextIOWrapper(unpacked, encoding, _MARK_FAULTS) as text:
                for number, line in enumerate(iter(partial(text.readline, limits.longest_line + 1), ""), 1):
                    # UTF-16 without a byte-order mark is often valid UTF-8, with a NUL beside each letter.
                    if _UNDECODABLE in line or "\0" in line:
                        if file.seekable() and unpacked.seek(0) == 0 and _is_binary(unpacked.read(_OPENING_BYTES)):
                            fix = "Check that it is the right file; unpack it, or export it as plain text or CSV"
                            raise InputError(path, "this is not a text file", fix)
                        sign = "" if _UNDECODABLE in line else " (it has NUL bytes)"
                        raise InputError(f"{path}:{number}", f"the text is not {encoding}{sign}", _NAME_THE_ENCODING)
                    if len(line) > MOST_MARKS_IN_A_ROW:
                        limits.check_line(line, f"{path}:{number}")
                    # Files joined with cat carry a mark on later lines too.
                    if line := line.lstrip("\ufeff"):
                        yield line.removesuffix("\n")
    except FileNotFoundError:
        raise InputError(path, "there is no such file", "Check the path") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(path, "the gzip file is damaged or cut short", "Copy or compress it again") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Give a text file that you may read") from None
    except LookupError:
        raise InputError(
            path, f"{encoding!r} is not a text encoding", f"Give {parameter('encoding')} a name like utf-16"
        ) from None
    except UnicodeError:
        fix = f"If it has no byte-order mark, give {parameter('encoding')} the order too, as in utf-16-le"
        raise InputError(f"{path}:1", f"the text is not {encoding}", fix) from None


def _is_binary(opening: bytes) -> bool:
    """Whether naming an encoding can't help: in letters of any width, it has control codes or is invalid."""
    for encoding in ("latin-1", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        with suppress(UnicodeError):
            if not _CONTROL.search(codecs.getincrementaldecoder(encoding)().decode(opening)):
                return False
    return True


def read_declared(path: Path, encoding: str) -> str:
    """The text in UTF-8, or else in the encoding that the file declares. `encoding` serves where that fails."""
    try:
        with path.open("rb") as file:
            opening = file.read(200)
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path and its permissions") from None
    declaration = _DECLARATION.match(opening)
    declared = declaration[1].decode() if declaration else "utf-8"
    if declared.lower() != "utf-8":
        # Text editors save as UTF-8 and leave the declaration. Latin-1 would take those bytes for other letters.
        with suppress(InputError):
            if not (text := "\n".join(read_lines(path, "utf-8", _ANNOTATIONS))).isascii():
                return text
    try:
        wide = opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return "\n".join(read_lines(path, "utf-16" if wide else declared, _ANNOTATIONS))
    except InputError:
        if encoding == "utf-8" and declared.lower() == encoding:
            raise
        return "\n".join(read_lines(path, encoding, _ANNOTATIONS))


def read_xml(path: Path, root: str, encoding: str) -> Element:
    """Each element has its `line` as an attribute. Entities could fill the memory or read files, so none is allowed."""
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    fix, opened = "Open it in the program that made it, and save it again", list[Element]()

    def start(tag: str, named: dict[str, str]) -> None:
        opened.append(builder.start(tag, named | {"line": str(parser.CurrentLineNumber)}))
        if len(opened) > DEEPEST_XML:
            raise InputError(place_of(path, opened[-1]), f"elements are nested over {DEEPEST_XML} deep", fix)

    def refuse(*_: object) -> None:
        place = f"{path}:{parser.CurrentLineNumber}"
        raise InputError(place, "the file has entities of its own", "Write out their text, and delete the DOCTYPE")

    parser.StartDoctypeDeclHandler = lambda name, system, public, has_subset: refuse() if has_subset else None
    parser.SkippedEntityHandler = refuse
    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda _: builder.end(opened.pop().tag)
    try:
        parser.Parse(read_declared(path, encoding).encode(), True)
    except expat.ExpatError as error:
        problem = f"this is not sound XML ({expat.ErrorString(error.code)})"
        raise InputError(f"{path}:{error.lineno}", problem, fix) from None
    if (found := builder.close()).tag != root:
        raise InputError(path, f"this XML is <{found.tag}>, not <{root}>", fix)
    return found


def place_of(path: Path, element: Element) -> str:
    return f"{path}:{element.get('line')}"


def interlinear_format(path: Path, lines: Sequence[str] = ()) -> str | None:
    """The format that the file's name or its first `lines` show."""
    opening = "".join(f"{line.strip()}\n" for line in lines[:OPENING_LINES])
    return _BY_SUFFIX.get(path.suffix.lower()) or next((name for name in _SIGNS if _SIGNS[name].search(opening)), None)


def refuse_interlinear(path: Path, lines: Sequence[str] = ()) -> None:
    if name := interlinear_format(path, lines):
        kind = "FLExText" if name == "FLEx" else name
        fix = f'In ELAN, choose File > Import > "{name} File", link the recording, and give the .eaf that you save'
        raise InputError(path, f"this is a {kind} file, which has more in it than what was said", fix)
