"""Changing a recogniser's words and grammar, with no retraining."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from xlkaldi.decoding.grammar import Grammar
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.spelling.guesser import nearest_phone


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
