"""G: what may be said and how likely it is, and changing that with no retraining."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from xlkaldi.acoustic.hmm.lang import BACK_OFF, UNKNOWN, is_mark
from xlkaldi.decoding.acceptor import TABLE_HINT, Acceptor, check_size
from xlkaldi.kaldi.graphs import compile_arpa, count_arcs
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import check_no_part, read_json, write_json
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.spelling.guesser import nearest_phone

LM_FILE, FST_FILE, SLOTS_FILE, PIECES_FILE = "lm.arpa.gz", "grammar.fst", "slots.json", "pieces.txt"
FILE_PATTERNS = (LM_FILE, FST_FILE, SLOTS_FILE, PIECES_FILE, "slot-*.fst")
PLACE = "the grammar"


@dataclass(frozen=True, eq=False)
class Grammar:
    """Make one with `Grammar.of`. A slot is a word of `main` that stands for any sentence of its own acceptor."""

    main: LanguageModel | Acceptor
    slots: Mapping[str, Acceptor] = field(default_factory=dict)
    pieces: Lexicon | None = None  # how to say the pieces of words that `main` is made of, if it is

    @classmethod
    def of(cls, sentences: Any, slots: Mapping[str, Any] | None = None) -> "Grammar":
        """From a `LanguageModel`, an FST, or a list of words or phrases, any number of which make a sentence.

        A slot is filled by an FST, or by one phrase of a list.
        """
        if not isinstance(sentences, Grammar):
            is_ready = isinstance(sentences, LanguageModel | Acceptor)
            sentences = cls(sentences if is_ready else _acceptor(sentences, PLACE, repeated=True))
        filled = {name: _slot(name, filler) for name, filler in (slots or {}).items()}
        return replace(sentences, slots={**sentences.slots, **filled}) if filled else sentences

    @classmethod
    def one_of(cls, phrases: Iterable[str]) -> "Grammar":
        """Each utterance is exactly one of `phrases`."""
        return cls(Acceptor.from_phrases(phrases, PLACE, repeated=False))

    @property
    def mark_count(self) -> int:
        """G reads `#0` and the marks after it. The last ones open the slots."""
        own = [] if isinstance(self.main, LanguageModel) else list(filter(is_mark, self.main.symbols))
        return max((int(mark[1:]) + 1 for mark in own), default=1) + len(self.slots)

    def words_in(self, lexicon: Lexicon) -> list[str]:
        """The words to recognise. A language model may have more than `lexicon`; an acceptor may not."""
        if absent := sorted(self.slots.keys() - set(self.main.vocabulary)):
            fix = "Use that word in the grammar or the language model's text, or add it as a word"
            raise InputError(f"the slot {absent[0]!r}", "no sentence has a place for it", fix)
        own = [word for word in self.main.vocabulary if word not in self.slots and not is_mark(word)]
        needed = [word for slot in self.slots.values() for word in slot.vocabulary]
        needed += [] if isinstance(self.main, LanguageModel) else own
        if missing := sorted({word for word in needed if word not in lexicon} - {UNKNOWN}):
            fix = f"Add them with their phones, and put a space between words. {TABLE_HINT}"
            raise InputError(PLACE, f"the lexicon lacks {some_of([repr(word) for word in missing])}", fix)
        words = [word for word in (*own, *needed) if word in lexicon and word != UNKNOWN]
        if not words:
            raise InputError("the language model", "none of its words is in the lexicon", "Spell both the same way")
        return words

    def compile(self, words: Sequence[str]) -> bytes:
        """G over the symbols `words`, deterministic on its input side, where the marks are."""
        ids = {word: n for n, word in enumerate(words)}
        first = self.mark_count - len(self.slots)
        openers = {name: ids[f"#{n}"] for n, name in enumerate(self.slots, first)}
        own_ids = {word: n for word, n in ids.items() if n not in openers.values()} | openers
        if isinstance(self.main, LanguageModel):
            known = self.main.restricted_to(word for word in own_ids if not is_mark(word))
            fst = compile_arpa(known.to_arpa(), own_ids)
        else:
            fst = _relabelled(self.main, own_ids)
        if self.slots:
            fst = _expanded(fst, {openers[name]: _relabelled(slot, ids) for name, slot in self.slots.items()}, ids)
        return fst.arcsort("ilabel").write_to_string()

    def write(self, folder: Path) -> None:
        """The language model or acceptor, with its slots and pieces, into a folder that exists."""
        check_no_part(folder / FST_FILE)
        if isinstance(self.main, LanguageModel):
            self.main.write(folder / LM_FILE)
        else:
            (folder / FST_FILE).write_bytes(self.main.to_fst().write_to_string())
        if self.pieces:
            self.pieces.write(folder / PIECES_FILE)
        if self.slots:
            write_json(folder / SLOTS_FILE, list(self.slots))
        for number, slot in enumerate(self.slots.values(), 1):
            (folder / f"slot-{number}.fst").write_bytes(slot.to_fst().write_to_string())

    @classmethod
    def read(cls, folder: Path) -> "Grammar":
        """From files that `write` made and whose checksums have been verified."""

        def restore(name: str) -> Acceptor:
            return Acceptor.restore(pywrapfst.Fst.read_from_string((folder / name).read_bytes()))

        main = LanguageModel.read(folder / LM_FILE) if (folder / LM_FILE).exists() else restore(FST_FILE)
        names = read_json(folder / SLOTS_FILE) if (folder / SLOTS_FILE).exists() else []
        pieces = Lexicon.load(folder / PIECES_FILE) if (folder / PIECES_FILE).exists() else None
        return cls(main, {name: restore(f"slot-{number}.fst") for number, name in enumerate(names, 1)}, pieces)


def _acceptor(sentences: Any, place: str, repeated: bool) -> Acceptor:
    if hasattr(sentences, "arc_type"):
        return Acceptor.from_fst(sentences, place)
    return Acceptor.from_phrases(sentences, place, repeated)


def _slot(name: str, filler: Any) -> Acceptor:
    place = f"the slot {name!r}"
    if isinstance(filler, Grammar | LanguageModel):
        raise InputError(place, "a language model or Grammar can't fill a slot", "Give an FST or a list of phrases")
    slot = filler if isinstance(filler, Acceptor) else _acceptor(filler, place, repeated=False)
    fst = slot.to_fst()
    if any(map(is_mark, slot.symbols)) or fst.final(fst.start()) != pywrapfst.Weight.zero("tropical"):
        problem = "it may be empty or has marks such as #0, so the graph could have a cycle with no word on it"
        raise InputError(place, problem, "Make each of its sentences one word or more")
    return slot


def _relabelled(acceptor: Acceptor, ids: Mapping[str, int]) -> Any:
    read = [(label, ids[symbol]) for label, symbol in enumerate(acceptor.symbols) if label]
    written = [(label, 0 if is_mark(acceptor.symbols[label]) else new) for label, new in read]
    return pywrapfst.Fst.read_from_string(acceptor.fst).relabel_pairs(read, written)


def _expanded(fst: Any, slots: Mapping[int, Any], ids: Mapping[str, int]) -> Any:
    """A slot is copied for each state that it returns to. Its own mark leads in, and `#0` out."""
    returns = {(arc.olabel, arc.nextstate) for state in fst.states() for arc in fst.arcs(state) if arc.olabel in slots}
    sizes = {label: count_arcs(slot) for label, slot in slots.items()}
    check_size(count_arcs(fst) + sum(sizes[label] for label, _ in returns), "the grammar with its slots")
    return pywrapfst.replace([(len(ids), fst), *slots.items()], "input", "input", return_label=ids[BACK_OFF])


def merged(lexicon: Lexicon, more: Lexicon) -> Lexicon:
    """A word of both keeps its pronunciations and gains the new ones."""
    return Lexicon({**lexicon, **{word: (*lexicon.get(word, ()), *more[word]) for word in more}})


def in_phones(lexicon: Lexicon, phones: Sequence[Phone]) -> Lexicon:
    """With the nearest of a model's `phones` for each that it lacks, which is logged.

    A word that has a pronunciation in `phones` keeps only those.
    """
    known = set(phones)
    sayable = {word: [each for each in lexicon[word] if known.issuperset(each.phones)] for word in lexicon}
    others = lexicon.restricted_to(word for word in lexicon if not sayable[word])
    nearest = {phone: nearest_phone(phone, phones) for phone in others.phones if phone not in known}
    if nearest:
        swaps = some_of([f"{new} for {old}" for old, new in nearest.items()])
        log.warning("The model lacks phones of %s, so it took its nearest: %s", some_of(list(others)), swaps)
    respelt = {
        word: [replace(each, phones=tuple(nearest.get(phone, phone) for phone in each.phones)) for each in variants]
        for word, variants in others.items()
    }
    return Lexicon(sayable | respelt)


def with_words(grammar: Grammar, words: Iterable[str], lexicon: Lexicon) -> Grammar:
    """Words that `grammar` has already stay as they are."""
    words = _said(words, {*lexicon, *grammar.slots})
    known = {word for part in (grammar.main, *grammar.slots.values()) for word in part.vocabulary}
    new = [word for word in words if word not in known]
    return replace(grammar, main=_language_model(grammar, new).with_words(new)) if new else grammar


def boosted(grammar: Grammar, factors: Mapping[str, float], lexicon: Lexicon) -> Grammar:
    """A word that the language model lacks is added first."""
    if not factors:
        return grammar
    words = _said(factors, {*lexicon, *grammar.slots})
    lm = _language_model(grammar, words)
    new = sorted(set(words) - set(lm.vocabulary))
    return replace(grammar, main=(lm.with_words(new) if new else lm).boosted(factors))


def _said(words: Iterable[str], known: Collection[str]) -> list[str]:
    words = [words] if isinstance(words, str) else list(dict.fromkeys(words))
    if missing := [repr(word) for word in words if word not in known]:
        raise InputError(
            "the lexicon", f"it lacks {some_of(missing)}", "Check the spelling, or add words with their phones"
        )
    return words


def _language_model(grammar: Grammar, words: list[str]) -> LanguageModel:
    if not isinstance(grammar.main, LanguageModel):
        problem = f"it is not a language model, so it has no way to add or boost {some_of(words)}"
        raise InputError("the grammar", problem, "Change the grammar itself, or give a language model too")
    return grammar.main
