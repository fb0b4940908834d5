"""ELAN's .eaf files, new or with tiers added."""

import heapq
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from xlkaldi.corpus.elan import read_elan
from xlkaldi.corpus.reading import Reading
from xlkaldi.formats.document import Document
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
        _link_recording(header, document.audio, folder)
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
        kind = mimetypes.guess_type(audio.name)[0] or "audio/*"
        links = {"MEDIA_URL": audio.as_uri(), "RELATIVE_MEDIA_URL": _url(audio, folder)}
        SubElement(header, "MEDIA_DESCRIPTOR", links, MIME_TYPE=kind)
    SubElement(root, "TIME_ORDER")
    return root


def _url(target: Path, folder: Path) -> str:
    relative = quote(os.fsencode(os.path.relpath(target, folder)))
    return relative if relative.startswith("../") else f"./{relative}"


def _relink(header: Element, old: Path, new: Path) -> None:
    """Keep the relative links that worked from the `old` folder working from the `new` one."""
    for link in header:
        for key in ("RELATIVE_MEDIA_URL", "RELATIVE_LINK_URL"):
            if (url := link.get(key)) and os.path.exists(target := old / unquote(url)):  # noqa: PTH110 (never raises)
                link.set(key, _url(target, new))


def _link_recording(header: Element, audio: Path | None, folder: Path) -> None:
    """A link that is stale works only while the recording lies beside the file, and the copy lies elsewhere."""
    for medium in header.findall("MEDIA_DESCRIPTOR"):
        works = os.path.isfile(folder / unquote(medium.get("RELATIVE_MEDIA_URL", "")))  # noqa: PTH113 (never raises)
        if audio and not works and _file_name(medium).name == clean(audio.name).lower():
            medium.set("RELATIVE_MEDIA_URL", _url(audio, folder))


def _file_name(medium: Element) -> PurePosixPath:
    return PurePosixPath(clean(unquote(medium.get("MEDIA_URL", ""))).replace("\\", "/").lower())


def _time_origin(header: Element, audio: Path | None) -> int:
    """The time in the recording at which ELAN's clock reads zero. Each linked medium has its own."""

    def likeness(medium: Element) -> tuple[bool, bool, bool]:
        linked = _file_name(medium)
        own = PurePosixPath(clean(audio.name).lower() if audio else "")
        return linked.name == own.name, linked.stem == own.stem, medium.get("MIME_TYPE", "").startswith("audio")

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
