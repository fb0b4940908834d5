"""Files that declare their own encoding, and XML."""

import codecs
import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

MOST_BYTES = 200_000_000
_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def read_declared(path: Path, encoding: str) -> str:
    """The text in the encoding that the file declares, else in UTF-8. `encoding` serves where that fails."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(path, f"it is larger than the limit of {MOST_BYTES // 10**6} MB", "Split it")
        with path.open("rb") as file:
            opening = file.read(200)
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path and its permissions") from None
    declaration = _DECLARATION.match(opening)
    declared = declaration[1].decode() if declaration else "utf-8"
    try:
        wide = opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return "\n".join(read_lines(path, "utf-16" if wide else declared))
    except InputError:
        if encoding == "utf-8" and declared.lower() == encoding:
            raise
        return "\n".join(read_lines(path, encoding))


def read_xml(path: Path, root: str, encoding: str) -> Element:
    """Each element has its `line` as an attribute. Entities could fill the memory or read files, so none is allowed."""
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")

    def refuse(*_: object) -> None:
        place = f"{path}:{parser.CurrentLineNumber}"
        raise InputError(place, "the file has entities of its own", "Write out their text, and delete the DOCTYPE")

    parser.StartDoctypeDeclHandler = lambda name, system, public, has_subset: refuse() if has_subset else None
    parser.SkippedEntityHandler = refuse
    parser.StartElementHandler = lambda tag, named: builder.start(tag, named | {"line": str(parser.CurrentLineNumber)})
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    fix = "Open it in the program that made it, and save it again"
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
