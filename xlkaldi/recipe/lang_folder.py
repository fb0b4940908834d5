"""Reading and writing a `lang` folder, as `utils/prepare_lang.sh` makes it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from xlkaldi.acoustic.hmm.inventory import GARBAGE, POSITIONS, Inventory, Unit, symbol_table
from xlkaldi.acoustic.hmm.lang import Lang, is_mark, spelt
from xlkaldi.decoding.acceptor import Acceptor
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.decoding.graph import Transducers
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.kaldi.graphs import symbols_of
from xlkaldi.kaldi.hmm import count_states
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.recipe.tables import is_count, read_foreign_fst, read_rows, read_symbols, require_file
from xlkaldi.runtime.errors import InputError, KaldiError
from xlkaldi.runtime.files import staging, sync, sync_tree
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.text import clean

_MAKER = "utils/prepare_lang.sh"
_BOUNDARIES = {"B": "begin", "I": "internal", "E": "end", "S": "singleton", "": "nonword"}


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


def check_is_new(folder: Path) -> None:
    """Kaldi's scripts write into a `lang` folder, so none is ever replaced."""
    if folder.resolve() == Path.cwd() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise InputError(folder, "this exists already", "Delete it, or choose another name")


def write_lang(recognizer: Recognizer, folder: str | Path) -> None:
    """With the whole lexicon and `G.fst`. Phones and the graph's words have the ids of the model's folder."""
    check_is_new(Path(folder))
    lexicon, folder = recognizer.lexicon, Path(folder).resolve()
    parts = Transducers(recognizer.acoustic_model, lexicon, recognizer.graph.grammar)
    if parts.grammar.pieces:
        fix = "Give it a model of words first, with `xlkaldi graph --lm`"
        raise InputError(folder, "this model spells words from pieces, which a lang folder can't describe", fix)
    spare = lexicon.restricted_to(word for word in lexicon if word not in parts.used)
    lang = Lang.build(parts.lang.inventory, parts.used, mark_count=parts.grammar.mark_count, spare=spare)
    with staging(folder) as partial:
        check_is_new(folder)
        (partial / "phones").mkdir(parents=True)
        _write_phones(partial, lang)
        _write_words(partial, lang, lexicon)
        (partial / "G.fst").write_bytes(parts.compiled_grammar)
        sync_tree(partial)
        partial.replace(folder)
        sync(folder.parent)


def _write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows), "utf-8")


def _write_phones(folder: Path, lang: Lang) -> None:
    inventory, names = lang.inventory, lang.unit_names
    (folder / "phones.txt").write_text(symbol_table(names), "utf-8")
    (folder / "topo").write_text(inventory.topology)

    def write(name: str, rows: Sequence[Sequence[int | str]]) -> None:
        _write_rows(folder / f"phones/{name}.int", rows)
        _write_rows(
            folder / f"phones/{name}.txt", [[names[n] if isinstance(n, int) else n for n in row] for row in rows]
        )

    ids, silences = range(1, len(inventory.units) + 1), sorted(inventory.nonspeech)
    lists = {
        "silence": silences,
        "context_indep": silences,
        "nonsilence": [n for n in ids if n not in inventory.nonspeech],
        "optional_silence": [inventory.silence],
        "disambig": list(lang.disambiguators),
    }
    for name, members in lists.items():
        write(name, [[n] for n in members])
        _write_rows(folder / f"phones/{name}.csl", [[":".join(map(str, members))]])
    sets = [sorted(members) for members in inventory.by_phone.values()]
    write("sets", sets)
    write("roots", [["shared", "split", *members] for members in sets])
    questions: dict[tuple[str, str], list[int]] = {}
    for n in lists["nonsilence"]:
        for trait in (("position", inventory.unit(n).position), ("tone", inventory.unit(n).tone)):
            questions.setdefault(trait, []).append(n)
    write("extra_questions", [silences, *questions.values()])
    # The garbage unit is all of the unknown word.
    positions = ["S" if unit == GARBAGE else unit.position for unit in inventory.units]
    write("word_boundary", [[n, _BOUNDARIES[position]] for n, position in enumerate(positions, 1)])


def _write_words(folder: Path, lang: Lang, lexicon: Lexicon) -> None:
    inventory, names, ids = lang.inventory, lang.unit_names, {word: n for n, word in enumerate(lang.words)}
    (folder / "words.txt").write_text(symbol_table(lang.words), "utf-8")
    _write_rows(folder / "oov.txt", [[lang.unknown]])
    _write_rows(folder / "oov.int", [[ids[lang.unknown]]])
    marks = list(filter(is_mark, lang.words))
    _write_rows(folder / "phones/wdisambig.txt", [[mark] for mark in marks])
    _write_rows(folder / "phones/wdisambig_words.int", [[ids[mark]] for mark in marks])
    _write_rows(folder / "phones/wdisambig_phones.int", [[names.index(mark)] for mark in marks])
    entries = [("<eps>", (inventory.silence,)), (lang.unknown, lang.pronunciations[lang.unknown])]
    entries += [(word, spelt(word, variant, inventory)) for word in lexicon for variant in lexicon[word]]
    _write_rows(folder / "phones/align_lexicon.int", [[ids[word], ids[word], *units] for word, units in entries])
    named = [[word, word, *(names[n] for n in units)] for word, units in entries]
    _write_rows(folder / "phones/align_lexicon.txt", named)
    (folder / "L_disambig.fst").write_bytes(lang.fst)
    (folder / "L.fst").write_bytes(_without_disambiguation(lang, [ids[word] for word in lang.pronunciations]))


def _without_disambiguation(lang: Lang, word_ids: Iterable[int]) -> bytes:
    real_words = pywrapfst.VectorFst()
    real_words.set_start(real_words.add_state()).set_final(0)
    for word in sorted(word_ids):
        real_words.add_arc(0, pywrapfst.Arc(word, word, 0, 0))
    fst = pywrapfst.compose(pywrapfst.Fst.read_from_string(lang.fst), real_words)
    return fst.relabel_pairs([(n, 0) for n in lang.disambiguators]).arcsort("olabel").write_to_string()
