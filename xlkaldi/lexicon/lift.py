"""LIFT, the XML in which FLEx and WeSay export a dictionary."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from xlkaldi.lexicon.entries import Entry
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean

_MOST_BYTES = 500_000_000
_EXPORT = "Export it again, as LIFT"
_IPA_TAG = "fonipa"
_SOUND_FILE_TAG = "audio"


def is_lift(path: Path) -> bool:
    return path.suffix.lower() in (".lift", ".xml")


def read_lift(path: Path) -> list[Entry]:
    """Headwords and variants in the commonest writing system, less affixes and bound stems. Many have no phones."""
    entries = [entry for entry in _parse(path).findall("entry") if not entry.get("dateDeleted")]
    systems = Counter(system for entry in entries for system, _ in _forms(entry, "lexical-unit/form"))
    if not systems:
        raise InputError(path, "no entry has a headword", _EXPORT)
    written = max(systems, key=lambda system: (_IPA_TAG not in system, systems[system]))
    found = []
    for entry in entries:
        place = f"{path}:{entry.get('line')}"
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
    return found


def _forms(element: Element, where: str) -> Iterator[tuple[str, str]]:
    for form in element.findall(where):
        text, system = form.find("text"), form.get("lang", "")
        if text is not None and _SOUND_FILE_TAG not in system and (content := clean("".join(text.itertext())).strip()):
            yield system, content


def _is_bound(element: Element) -> bool:
    kinds = [trait.get("value", "") for trait in element.findall("trait") if trait.get("name") == "morph-type"]
    return any("fix" in kind or kind.startswith("bound") for kind in kinds)


def _parse(path: Path) -> Element:
    """A document type could define entities that fill the memory or read other files, and LIFT has none."""
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def refuse(*_: object) -> None:
        raise InputError(f"{path}:{parser.CurrentLineNumber}", "LIFT has no DOCTYPE", "Delete it")

    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = lambda tag, named: builder.start(tag, named | {"line": str(parser.CurrentLineNumber)})
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(path, f"it is larger than the limit of {_MOST_BYTES // 10**6} MB", "Export fewer fields")
        parser.Parse(path.read_bytes(), True)
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path") from None
    except (expat.ExpatError, ValueError, LookupError) as error:
        problem = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        raise InputError(f"{path}:{parser.ErrorLineNumber}", f"this is not sound XML ({problem})", _EXPORT) from None
    if (root := builder.close()).tag != "lift":
        raise InputError(path, f"this XML is <{root.tag}>, not <lift>", _EXPORT)
    return root
