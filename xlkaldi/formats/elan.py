"""ELAN's .eaf files, new or with tiers added."""

import heapq
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from xlkaldi.corpus.elan import linked_paths, read_elan
from xlkaldi.corpus.reading import Reading
from xlkaldi.formats.document import Document, writable
from xlkaldi.formats.tiers import Tier, tiers, within
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean
from xlkaldi.text.markup import read_declared

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
}


def elan_text(document: Document, folder: Path, original: Path | None = None, encoding: str = "utf-8") -> str:
    """For a file in `folder`, from which its links to the media start."""
    root = _parsed(original, encoding) if original else _empty(document, folder)
    header, order = root.find("HEADER"), root.find("TIME_ORDER")
    if header is None or order is None:
        raise InputError(original, "it lacks a HEADER or a TIME_ORDER", "Open the file in ELAN, and save it again")
    origin = _time_origin(header, document.audio)
    added = tiers(within(document, origin, original), {tier.get("TIER_ID", "") for tier in root.iter("TIER")})
    _add(root, header, order, added, origin)
    if original:
        _relink(header, original.parent, folder)
        _link_recording(header, document.audio, folder, origin)
    ElementTree.indent(root, "    ")
    # A parser would turn a bare carriage return in the user's text into a line feed.
    body = ElementTree.tostring(root, "unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _parsed(path: Path, encoding: str) -> Element:
    read_elan(path, Reading(encoding))  # refuses a damaged file
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True, insert_pis=True))
    return ElementTree.fromstring(read_declared(path, encoding), parser)


def _empty(document: Document, folder: Path) -> Element:
    date = datetime.now(timezone.utc).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="xlkaldi", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if audio := document.audio:
        header.append(_medium(audio, folder))
    SubElement(root, "TIME_ORDER")
    return root


def _medium(audio: Path, folder: Path) -> Element:
    # ELAN takes any type but these two for a video's.
    kind = "audio/x-wav" if audio.suffix.lower() in (".wav", ".wave") else "audio/*"
    guess = mimetypes.guess_type(f"a{audio.suffix}")[0] or ""
    links = {"MEDIA_URL": _absolute_url(audio), "RELATIVE_MEDIA_URL": _relative_url(audio, folder)}
    return Element("MEDIA_DESCRIPTOR", links, MIME_TYPE=guess if guess.startswith("video") else kind)


def _absolute_url(target: Path) -> str:
    return "file:///" + _spelt(target.as_posix()).lstrip("/")


def _relative_url(target: Path, folder: Path) -> str:
    relative = _spelt(Path(os.path.relpath(target, folder)).as_posix())
    return relative if relative.startswith("../") else f"./{relative}"


def _spelt(path: str) -> str:
    """ELAN neither writes nor decodes percent signs, so they serve only for what XML can't hold."""
    return "".join(each if writable(each) == each else quote(os.fsencode(each)) for each in path)


def _relink(header: Element, old: Path, new: Path) -> None:
    """Keep the links that worked from the `old` folder working from the `new` one."""
    for link in header:
        for key in filter(link.get, ("MEDIA_URL", "LINK_URL")):
            names, relative = linked_paths(link.attrib[key]), linked_paths(link.get(f"RELATIVE_{key}", ""))
            if target := _existing(old, [*relative, *(PurePosixPath(name).name for name in names), *names]):
                link.set(f"RELATIVE_{key}", _relative_url(target, new))
            if not _existing(old, names[:1]) and (decoded := _existing(old, names)):
                link.set(key, _absolute_url(decoded))


def _existing(folder: Path, names: Sequence[str]) -> Path | None:
    return next(filter(os.path.isfile, (Path(os.path.normpath(folder.absolute() / name)) for name in names)), None)


def _link_recording(header: Element, audio: Path | None, folder: Path, origin: int) -> None:
    """Mend a stale link to the recording, or add one if no link leads anywhere."""
    media = header.findall("MEDIA_DESCRIPTOR")
    stale = [each for each in media if not _existing(folder, linked_paths(each.get("RELATIVE_MEDIA_URL", "")))]
    if not audio:
        return
    if named := [each for each in stale if clean(audio.name).lower() in (name.name for name in _file_names(each))]:
        named[0].set("RELATIVE_MEDIA_URL", _relative_url(audio, folder))
    elif stale == media:
        header.insert(0, medium := _medium(audio, folder))
        if origin:
            medium.set("TIME_ORIGIN", str(origin))


def _file_names(medium: Element) -> list[PurePosixPath]:
    return [PurePosixPath(clean(name).lower()) for name in linked_paths(medium.get("MEDIA_URL", ""))]


def _time_origin(header: Element, audio: Path | None) -> int:
    """The time in the recording at which ELAN's clock reads zero. Each linked medium has its own."""

    def likeness(medium: Element) -> tuple[bool, bool, bool]:
        linked = _file_names(medium)
        own = PurePosixPath(clean(audio.name).lower() if audio else "")
        is_sound = medium.get("MIME_TYPE", "").startswith("audio")
        return any(each.name == own.name for each in linked), any(each.stem == own.stem for each in linked), is_sound

    medium = max(header.findall("MEDIA_DESCRIPTOR"), key=likeness, default=None)
    return 0 if medium is None else _time(medium, "TIME_ORIGIN")


def _add(root: Element, header: Element, order: Element, added: Sequence[Tier], origin: int) -> None:
    last_used = header.find("PROPERTY[@NAME='lastUsedAnnotationId']")
    if last_used is None:
        last_used = SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId")
    values = [value for element in root.iter() for value in element.attrib.values()]
    annotation_ids = _fresh("a", [*values, f"a{(last_used.text or '').strip()}"])
    slot_ids = _fresh("ts", values)
    kind, slots = _tier_type(root), []
    for tier in added:
        element = Element("TIER", ANNOTATOR="xlkaldi", LINGUISTIC_TYPE_REF=kind, TIER_ID=tier.name)
        if tier.speaker:
            element.set("PARTICIPANT", tier.speaker)
        for span in tier.spans:
            name, first, second = next(annotation_ids), next(slot_ids), next(slot_ids)
            for slot, time in ((first, span.start), (second, span.end)):
                slots.append(Element("TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time - origin)))
            links = {"ANNOTATION_ID": name, "TIME_SLOT_REF1": first, "TIME_SLOT_REF2": second}
            annotation = SubElement(SubElement(element, "ANNOTATION"), "ALIGNABLE_ANNOTATION", links)
            SubElement(annotation, "ANNOTATION_VALUE").text = span.text
        _insert_after(root, ("TIME_ORDER", "TIER"), element)
    last_used.text = str(int(next(annotation_ids)[1:]) - 1)
    # A slot with no time has only its place in the order, so the old slots keep theirs.
    order[:] = list(heapq.merge(list(order), sorted(slots, key=_slot_time), key=_slot_time))


def _slot_time(slot: Element) -> int:
    return _time(slot, "TIME_VALUE")


def _time(element: Element, attribute: str) -> int:
    return round(float(element.get(attribute, "").strip() or 0))


def _fresh(prefix: str, taken: Sequence[str]) -> Iterator[str]:
    numbered = filter(None, map(re.compile(rf"{prefix}([0-9]+)").fullmatch, taken))
    return (f"{prefix}{number}" for number in count(1 + max((int(each[1]) for each in numbered), default=0)))


def _tier_type(root: Element) -> str:
    """A new type, since the user's own may have constraints or a vocabulary."""
    taken = {each.get("LINGUISTIC_TYPE_ID") for each in root.iter("LINGUISTIC_TYPE")}
    name = next(name for number in count(1) if (name := f"xlkaldi-{number}") not in taken)
    kind = Element("LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=name, TIME_ALIGNABLE="true")
    _insert_after(root, ("TIME_ORDER", "TIER", "LINGUISTIC_TYPE"), kind)
    return name


def _insert_after(root: Element, tags: Sequence[str], element: Element) -> None:
    root.insert(1 + max(index for index, child in enumerate(root) if child.tag in tags), element)
