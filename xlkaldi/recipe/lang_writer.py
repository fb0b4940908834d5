"""Writing a `lang` folder for Kaldi's scripts."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.transducers import Transducers
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.inventory import GARBAGE, symbol_table
from xlkaldi.lang.lang import Lang, is_mark, spelt
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import staging, sync, sync_tree

_BOUNDARIES = {"B": "begin", "I": "internal", "E": "end", "S": "singleton", "": "nonword"}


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
