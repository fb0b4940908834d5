"""Files that declare their own encoding, and XML."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.sizes import Limits

MOST_BYTES = 200_000_000
DEEPEST_XML = 100
_LIMITS = Limits(MOST_BYTES, longest_line=MOST_BYTES)
_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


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
            if not (text := "\n".join(read_lines(path, "utf-8", _LIMITS))).isascii():
                return text
    try:
        wide = opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return "\n".join(read_lines(path, "utf-16" if wide else declared, _LIMITS))
    except InputError:
        if encoding == "utf-8" and declared.lower() == encoding:
            raise
        return "\n".join(read_lines(path, encoding, _LIMITS))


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
