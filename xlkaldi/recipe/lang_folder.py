"""A `lang` folder as `utils/prepare_lang.sh` writes it, with its own ids and topology."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xlkaldi.decoding.acceptor import Acceptor
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.kaldi.graphs import symbols_of
from xlkaldi.kaldi.hmm import count_states
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.inventory import POSITIONS, Inventory, Unit
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.recipe.programs import read_foreign_fst
from xlkaldi.recipe.tables import is_count, read_rows, read_symbols, require_file
from xlkaldi.runtime.errors import InputError, KaldiError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.text import clean

_MAKER = "utils/prepare_lang.sh"


def read_lang(folder: Path) -> Lang:
    """Kaldi crashes on an id out of range, so each file is checked against those before it."""
    names, words = read_symbols(folder / "phones.txt", _MAKER), read_symbols(folder / "words.txt", _MAKER)
    unit_count = next((n for n, name in enumerate(names) if name.startswith("#")), len(names)) - 1
    inventory = _read_inventory(folder, names[1 : unit_count + 1])
    disambiguators = _read_ids(folder / "phones/disambig.int", range(unit_count + 1, len(names)))
    pronunciations = _read_pronunciations(folder / "phones/align_lexicon.int", len(words), unit_count)
    with _checking(folder / "oov.int") as path:
        unknown, *_ = _read_ids(path, range(1, len(words)))
        if unknown not in pronunciations:
            raise ValueError("this word has no pronunciation")
    with _checking(folder / "L_disambig.fst") as path:
        fst = read_foreign_fst(require_file(path, _MAKER))
        inputs, outputs = _labels(fst)
        if not inputs <= {*range(unit_count + 1), *disambiguators} or not pronunciations.keys() <= outputs:
            raise ValueError("its phones or words are not those of this folder")
    by_word = {words[word]: variants[0] for word, variants in pronunciations.items()}
    return Lang(inventory, words, fst, disambiguators, by_word, words[unknown])


def read_lexicon_and_grammar(folder: str | Path) -> tuple[Lexicon, Grammar | None]:
    """The folder's words, by their phones' names, and its `G.fst` if it has one. Noise words are left out of both."""
    folder = Path(folder)
    lang = read_lang(folder)
    units, entries, noises = lang.inventory.unit, dict[str, list[Pronunciation]](), set[str]()
    path = folder / "phones/align_lexicon.int"
    for word, variants in _read_pronunciations(path, len(lang.words), len(lang.inventory.units)).items():
        if spoken := [ids for ids in variants if not lang.inventory.nonspeech.issuperset(ids)]:
            phones = [tuple(Phone(units(n).phone, units(n).tone) for n in ids) for ids in spoken]
            entries.setdefault(clean(lang.words[word]), []).extend(map(Pronunciation, phones))
        else:
            noises.add(lang.words[word])
    if not (path := folder / "G.fst").exists():
        return Lexicon(entries), None
    fst, table = pywrapfst.Fst.read_from_string(read_foreign_fst(path)), symbols_of(lang.words)
    fst.set_input_symbols(table).set_output_symbols(table)
    return Lexicon(entries), Grammar(Acceptor.from_fst(fst, str(path), without=noises))


def check_same_phones(folder: Path, other: Path) -> None:
    """Disambiguation symbols may differ, as they change with the lexicon."""

    def phones(path: Path) -> list[str]:
        return [name for name in read_symbols(path, "the stage that makes it") if not name.startswith("#")]

    if phones(folder / "phones.txt") != phones(other / "phones.txt"):
        raise InputError(folder / "phones.txt", f"these are not the phones of {other}", "Use one lang folder for both")


def warn_unless_ipa(lang: Lang, folder: Path) -> None:
    if others := [phone for phone in lang.inventory.spoken_phones if not Phone(phone).is_ipa]:
        notice = "%s: these phones are not IPA, so no similar phone of another language can be found for them: %s"
        log.warning(notice, folder / "phones.txt", some_of(others))


@contextmanager
def _checking(path: Path) -> Iterator[Path]:
    try:
        yield path
    except ValueError as error:
        raise InputError(path, str(error), f"Make the folder again with {_MAKER}") from None


def _read_integers(path: Path) -> list[list[int]]:
    rows = [row for row in read_rows(path, _MAKER) if row]
    with _checking(path):
        if not rows or not all(is_count(field) for row in rows for field in row):
            raise ValueError("this is not a list of ids")
    return [list(map(int, row)) for row in rows]


def _read_ids(path: Path, allowed: range) -> tuple[int, ...]:
    ids = tuple(row[0] for row in _read_integers(path))
    with _checking(path):
        if not all(each in allowed for each in ids):
            raise ValueError("its ids don't fit the folder's symbol tables")
    return ids


def _read_inventory(folder: Path, names: tuple[str, ...]) -> Inventory:
    ids = range(1, len(names) + 1)
    silence, *_ = _read_ids(folder / "phones/optional_silence.int", ids)
    nonspeech = frozenset([silence, *_read_ids(folder / "phones/silence.int", ids)])
    with _checking(folder / "topo") as path:
        topology = "".join(" ".join(row) + "\n" for row in read_rows(path, _MAKER))
        # Kaldi indexes by a phone's id unchecked.
        if re.search(r"\s(-|\+?0*[1-9][0-9]{5})", topology):
            raise ValueError("it has a number that is negative or too large")
        try:
            modelled = count_states(topology)
        except KaldiError:
            raise ValueError("this is not a whole HMM topology") from None
        if modelled.keys() != set(ids):
            raise ValueError("its phones are not those of phones.txt")
    units = tuple(_unit(name, n in nonspeech) for n, name in enumerate(names, 1))
    return Inventory(units, topology, nonspeech, silence)


def _unit(name: str, nonspeech: bool) -> Unit:
    base, _, position = name.rpartition("_")
    if not base or position not in tuple(POSITIONS):
        base, position = name, ""
    phone = Phone(base) if nonspeech else Phone.parse(base)
    return Unit(phone.symbol, position, phone.tone)


def _read_pronunciations(path: Path, word_count: int, unit_count: int) -> dict[int, list[tuple[int, ...]]]:
    """By word id."""
    pronunciations: dict[int, list[tuple[int, ...]]] = {}
    with _checking(path):
        for word, *rest in _read_integers(path):
            units = tuple(rest[1:])
            if word >= word_count or not units or not 0 < min(units) <= max(units) <= unit_count:
                raise ValueError("its ids don't fit the folder's symbol tables")
            if word:
                pronunciations.setdefault(word, []).append(units)
    return pronunciations


def _labels(content: bytes) -> tuple[set[int], set[int]]:
    fst = pywrapfst.Fst.read_from_string(content)
    pairs = {(arc.ilabel, arc.olabel) for state in fst.states() for arc in fst.arcs(state)}
    return {unit for unit, _ in pairs}, {word for _, word in pairs}
