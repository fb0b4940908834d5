"""The coverage coefficient: how much of a target language each source language has heard."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.transfer.source import Source

TOGETHER = "(all)"

Gram = tuple[str, ...]


class Coverage(NamedTuple):
    """Shares, from 0 to 1, of the distinct phones and triphones and of those in running text. None if unknown."""

    language: str
    monophones: float | None
    triphones: float | None
    monophones_in_text: float | None
    triphones_in_text: float | None


def coverage(lexicon: Lexicon, corpus: Corpus | None = None, source: Source | None = None) -> list[Coverage]:
    """That of all the languages of `source`, or the built-in one, together; then of each, best at triphones first.

    A phone is covered by the same symbol, whatever its tone. Triphones lie within the words of `lexicon` or, with
    a `corpus`, run across the words of its transcripts.
    """
    if others := sorted({phone.symbol for phone in lexicon.phones if not phone.is_ipa}):
        log.warning(
            f"These phones are not IPA, so only the same name covers them: %s. See {parameter('alphabet')}.",
            some_of(others),
        )
    strings = list(_in_lexicon(lexicon) if corpus is None else _in_text(corpus, lexicon))
    wanted = [_count(strings, width) for width in (1, 3)]
    seen = _heard(source or Source.read_default())

    def row(language: str, grams: Collection[Gram]) -> Coverage:
        # An imported model may not say which triphones trained it.
        phones, triphones = wanted if any(len(gram) == 3 for gram in grams) else (wanted[0], Counter())
        in_text = (None, None) if corpus is None else (_share(phones, grams), _share(triphones, grams))
        return Coverage(language, _share(Counter(set(phones)), grams), _share(Counter(set(triphones)), grams), *in_text)

    def merit(each: Coverage) -> tuple[float, float]:
        return each.triphones_in_text or each.triphones or 0, each.monophones_in_text or each.monophones or 0

    rows = sorted((row(language, grams) for language, grams in seen.items()), key=merit, reverse=True)
    return [row(TOGETHER, set().union(*seen.values())), *rows]


def _in_lexicon(lexicon: Lexicon) -> Iterator[Gram]:
    for variants in lexicon.values():
        yield from (tuple(phone.symbol for phone in variant.phones) for variant in variants)


def _in_text(corpus: Corpus, lexicon: Lexicon) -> Iterator[Gram]:
    """Each word has its first pronunciation, and one with none breaks the string."""
    sentences = corpus.normalized(lexicon).sentences
    words = [word for sentence in sentences for word in sentence]
    missing = [word for word in words if word not in lexicon]
    if len(missing) == len(words):
        fix = "Give transcripts and a lexicon of one language, or a lexicon alone"
        raise InputError(corpus.origin, "no transcript has a word that is in the lexicon", fix)
    if missing:
        log.warning("%s: left out %d of %d words, which the lexicon lacks", corpus.origin, len(missing), len(words))
    for sentence in sentences:
        string: list[str] = []
        for word in sentence:
            if word in lexicon:
                string += [phone.symbol for phone in lexicon[word][0].phones]
            else:
                yield tuple(string)
                string = []
        yield tuple(string)


def _count(strings: Iterable[Sequence[str]], width: int) -> Counter[Gram]:
    return Counter(tuple(string[n : n + width]) for string in strings for n in range(len(string) - width + 1))


def _heard(source: Source) -> dict[str, set[Gram]]:
    """Each language's phones and triphones."""
    names, states = np.array(["", *source.model.inventory.by_phone], object), source.statistics.triphone_states
    return {
        language: {(phone,) for phone in seconds} | set(map(tuple, names[states[states[:, 0] == number, 1:4]].tolist()))
        for number, (language, seconds) in enumerate(source.seconds_by_language.items())
    }


def _share(counts: Counter[Gram], seen: Collection[Gram]) -> float | None:
    return sum(count for gram, count in counts.items() if gram in seen) / counts.total() if counts else None
