"""Changing a recogniser's words and grammar, with no retraining."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from xlkaldi.decoding.grammar import Grammar
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import some_of


def merged(lexicon: Lexicon, more: Lexicon) -> Lexicon:
    """A word of both keeps its pronunciations and gains the new ones."""
    return Lexicon({**lexicon, **{word: (*lexicon.get(word, ()), *more[word]) for word in more}})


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
