"""LIFT, the XML in which FLEx and WeSay export a dictionary."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from xlkaldi.lexicon.entries import Entry
from xlkaldi.lexicon.omissions import Omissions
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean
from xlkaldi.text.markup import read_xml

_EXPORT = "Export it again, as LIFT"
_IPA_TAG = "fonipa"
_SOUND_FILE_TAG = "audio"


def is_lift(path: Path) -> bool:
    return path.suffix.lower() in (".lift", ".xml")


def read_lift(path: Path, omissions: Omissions) -> list[Entry]:
    """Headwords and variants in the commonest writing system, less affixes and bound stems. Many have no phones."""
    entries = [entry for entry in read_xml(path, "lift", "utf-8").findall("entry") if not entry.get("dateDeleted")]
    systems = Counter(system for entry in entries for system, _ in _forms(entry, "lexical-unit/form"))
    if not systems:
        raise InputError(path, "no entry has a headword", _EXPORT)
    written = max(systems, key=lambda system: (_IPA_TAG not in system, systems[system]))
    found, unused = list[Entry](), list[str]()
    for entry in entries:
        place = f"{path}:{entry.get('line')}"
        before = len(found)
        cited = any(system == written for system, _ in _forms(entry, "citation/form"))
        heads = [(entry, "citation/form")] if cited else []
        if not _is_bound(entry):
            heads += [(each, "form") for each in entry.findall("variant") if not _is_bound(each)]
            heads.insert(len(heads) if cited else 0, (entry, "lexical-unit/form"))
        for number, (owner, where) in enumerate(heads):
            # An entry's pronunciation field is of its citation form, if it has one.
            has_field = owner is not entry or number == 0
            said = [text for _, text in _forms(owner, "pronunciation/form")] if has_field else []
            said = said or [text for system, text in _forms(owner, where) if _IPA_TAG in system]
            words = [text for system, text in _forms(owner, where) if system == written and text == text.strip("-*")]
            found += [Entry(place, word, 1.0, phones) for word in words for phones in said or [""]]
        if len(found) == before:
            unused += [text for _, text in _forms(entry, "lexical-unit/form")][:1]
    what = f"affixes, bound stems or entries with no form in {written!r}"
    omissions.note_each(path, what, unused, "Give a citation form to any that is a word")
    return found


def _forms(element: Element, where: str) -> Iterator[tuple[str, str]]:
    for form in element.findall(where):
        text, system = form.find("text"), form.get("lang", "")
        if text is not None and _SOUND_FILE_TAG not in system and (content := clean("".join(text.itertext())).strip()):
            yield system, content


def _is_bound(element: Element) -> bool:
    kinds = [trait.get("value", "") for trait in element.findall("trait") if trait.get("name") == "morph-type"]
    return any("fix" in kind or kind.startswith("bound") for kind in kinds)
