"""Word lists and dictionaries, with or without pronunciations, including the LIFT files of FLEx and WeSay."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.columns import most
from xlkaldi.lexicon.entries import Entry, Omissions, read_entries, reported
from xlkaldi.lexicon.lexicon import Lexicon, is_special, parse_entries, pronunciations_of
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean
from xlkaldi.text.files import read_xml
from xlkaldi.text.garbage import is_garbage

_PUNCTUATION = '.,;!"()[]«»“”„¿¡…*'
_LABELS = "pl|plur|plural|sg|sing|cf|var|syn|lit|adj|adv|fem|masc|n|v|vt|vi"
_NOTE = re.compile(
    r"(?<!\S)(?:\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})(?![^\s,;.])"  # in brackets
    r"|(?<=\S) (?:[-–—=] .*|'[^']{2,80}'$|[\"“«].{0,80}[\"”»]$)"  # a gloss, after a dash or in quotes
    rf"|(?<=[\s,;/])(?:(?:{_LABELS})\.|(?:pl|sg)\b:?(?= \S))"  # a grammatical label
    r"|(?<=[,;] )[^\W\d]{1,5}\.(?= \S)"  # any abbreviation that brings in another form
)
_IDENTIFIER = re.compile(r"_[0-9]|0[0-9]{2}|[0-9]{5}|\.(?:wav|flac|mp3)$", re.IGNORECASE)
_AFFIX = re.compile(r"[-=–].*|.*[-=–]")

_EXPORT = "Export it again, as LIFT"
_IPA_TAG = "fonipa"
_SOUND_FILE_TAG = "audio"


class Dictionary(NamedTuple):
    """The entries that have phones, and the words to make recognisable."""

    lexicon: Lexicon
    words: list[str]


def read_dictionary(
    path: str | os.PathLike[str], encoding: str = "utf-8", alphabet: str = "ipa", omissions: Omissions | None = None
) -> Dictionary:
    """A lexicon, a LIFT file or a word list, whichever `path` is. What is left out goes to `omissions`, or the log."""
    path, named = Path(path), Alphabet.named(alphabet)
    with reported(omissions) as own:
        if is_lift(path):
            listed = read_lift(path, own)
            said = [entry for entry in listed if split_entry(entry.word) == [entry.word]]
        else:
            said = read_entries(path, encoding, named, own)
            listed = [entry for entry in said if not entry.transcription]
        lexicon = Lexicon({})
        if any(entry.transcription for entry in said):
            lexicon = Lexicon(pronunciations_of(parse_entries(said, named, own), own))
        else:
            own.refuse_if_many(len(listed))
        words = _words(listed, path, own)
        if not lexicon and not words:
            raise _no_words(path)
    return Dictionary(lexicon, words)


def read_words(path: str | os.PathLike[str], encoding: str = "utf-8", omissions: Omissions | None = None) -> list[str]:
    """The words of a list, of a table's word column or of a LIFT file, less notes and affixes."""
    with reported(omissions) as own:
        if not (words := _words(_listed(Path(path), encoding, own), Path(path), own)):
            raise _no_words(Path(path))
    return words


def read_headwords(path: Path, encoding: str) -> list[str]:
    """As `read_words`, but in their order, and with each cell whole."""
    with reported() as omissions:
        return [entry.word for entry in _listed(path, encoding, omissions) if entry.word]


def split_entry(entry: str) -> list[str]:
    """The words of a phrase, less punctuation, numbers and marks."""
    tokens = (token for token in re.split(r"[\s,;]+", clean(entry)) if not is_special(token) and not is_garbage(token))
    return [word for token in tokens if any(map(str.isalpha, word := token.strip(_PUNCTUATION)))]


def _listed(path: Path, encoding: str, omissions: Omissions) -> list[Entry]:
    entries = read_lift(path, omissions) if is_lift(path) else read_entries(path, encoding, None, omissions)
    omissions.refuse_if_many(len(entries))
    return entries


def _words(entries: list[Entry], path: Path, omissions: Omissions) -> list[str]:
    if most(_IDENTIFIER.search(entry.word) for entry in entries) and any(map(str.isalpha, entries[0].word)):
        problem = f"most entries are ids or names of files, such as {entries[0].word[:40]!r}"
        raise InputError(
            entries[0].place, problem, "Give one word a line, or add a header that names the 'word' column"
        )
    words, others = set(), []
    for entry in entries:
        others += [note.strip() for note in _NOTE.findall(entry.word)]
        text = re.sub(r"\([0-9]+\)", "", _NOTE.sub(" ", entry.word))
        # A slash parts two forms, and brackets inside a word hold letters that may be dropped.
        text = re.sub(r"(?<=\w\w)/(?=\w\w)", " ", text)
        forms = re.sub(r"\((\w+)\)", r"\1", text), re.sub(r"\(\w+\)", "", text)
        for word in (word for form in dict.fromkeys(forms) for word in split_entry(form)):
            if _AFFIX.fullmatch(word):
                others.append(word)
            else:
                words.add(word)
    omissions.note_each(path, "notes or affixes", others, "Write any that is a word alone, with no mark around it")
    return sorted(words)


def _no_words(path: Path) -> InputError:
    return InputError(path, "there are no words", "Give one word a line, with or without its phones")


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
