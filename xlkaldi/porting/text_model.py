"""The language model of `port`: from the transcripts, and from any other text."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

from xlkaldi import lm
from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm.ngrams import all_symbol_ids
from xlkaldi.lm.unlearning import learnt_sentences, unlearnt
from xlkaldi.porting.checks import spelt_as
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log
from xlkaldi.text import Normalizer, read_sentences
from xlkaldi.text.garbage import is_no_word

MOST_WORDS = 50_000
MOST_NGRAMS = 300_000

Sentence = tuple[str, ...]
Text = str | os.PathLike[str] | Iterable[Sequence[str]]  # a file of running text, or sentences


@dataclass(frozen=True)
class TextFile:
    """A text in any encoding. Iterating gives the tokens of each line."""

    path: str | os.PathLike[str]
    encoding: str = "utf-8"

    def __iter__(self) -> Iterator[Sentence]:
        return read_sentences(self.path, encoding=self.encoding, normalize=False)


def sentences_of(text: Iterable[Sequence[str]], vocabulary: Collection[str], language: str | None) -> list[Sentence]:
    """Spelt as in `vocabulary`."""
    if isinstance(text, TextFile):
        return list(read_sentences(text.path, encoding=text.encoding, vocabulary=vocabulary, language=language))
    normalizer = Normalizer(vocabulary, language, text, prose=True)
    spelt = [tuple(filterfalse(is_no_word, normalizer.words(each))) for each in text]
    return [sentence for sentence in spelt if sentence]


@dataclass(frozen=True, eq=False)
class TextModels:
    """Makes trigrams over the words of `lexicon`. `given` is the user's own model, to mix with the others.

    The `listed` words are in every model.
    """

    lexicon: Collection[str]
    texts: Sequence[Sequence[Sentence]] = ()
    given: lm.LanguageModel | None = None
    listed: Sequence[str] = ()

    @classmethod
    def check(
        cls,
        lexicon: Lexicon,
        texts: Sequence[Sequence[Sentence]],
        given: lm.LanguageModel | None,
        listed: Sequence[str],
    ) -> "TextModels":
        for number, sentences in enumerate(texts, 1):
            known = sum(word in lexicon for sentence in sentences for word in sentence)
            if not known:
                raise InputError(
                    f"{parameter('texts', '--text')} number {number}",
                    "none of its words is in the lexicon",
                    "Leave it out",
                )
            if known < (total := sum(map(len, sentences))):
                log.warning("Text %d: %d of its %d words can't be recognised", number, total - known, total)
        return cls(lexicon, texts, given and spelt_as(given, lexicon), listed)

    def for_dev_and_all(
        self, training: Corpus, dev: Corpus, corpus: Corpus
    ) -> tuple[lm.LanguageModel, lm.LanguageModel]:
        """A model that has learnt no sentence of `dev`, which sets only the mixing weights; and one of everything.

        Lexicons are often made from the transcripts, so the first lacks the words that only dev sentences have.
        """
        judged, everything = set(dev.sentences), (corpus.sentences, *self.texts)
        unaware = self._unaware_of([*dev.sentences, *(each for each in training.sentences if each in judged)])
        if self.given and not self.texts:
            only_in_dev = words_in([dev.sentences]) - words_in([training.sentences])
            fair = [word for word in self.listed if word not in only_in_dev]
            return _with_words(unaware.given or self.given, fair), _with_words(self.given, self.listed)
        rest = [[each for each in text if each not in judged] for text in (training.sentences, *self.texts)]
        used = [n for n, text in enumerate(rest) if any(word in self.lexicon for word in words_in([text]))]
        if 0 not in used:
            problem = "every training sentence is also a dev sentence, so no text is left to learn"
            raise InputError(
                dev.origin, problem, f"Give a language model with {parameter('lm')}, or dev speech with other sentences"
            )
        modelled = unaware.given.vocabulary if unaware.given else ()
        only_in_dev = words_in([dev.sentences]).difference(words_in(rest), modelled)
        vocabulary = self._vocabulary([rest[n] for n in used], dev.sentences)
        parts = unaware._parts((rest[n] for n in used), [word for word in vocabulary if word not in only_in_dev])
        weights = lm.mixture_weights(parts, dev.sentences) if len(parts) > 1 else [1.0]
        vocabulary += sorted(word for word in words_in(everything[:1]) - set(vocabulary) if word in self.lexicon)
        return _mixed(parts, weights), _mixed(self._parts((everything[n] for n in used), vocabulary), weights)

    def without_speech(self) -> lm.LanguageModel:
        """With nothing to tune on, the texts are pooled, and count as much as the given model."""
        if self.given and not self.texts:
            return _with_words(self.given, self.listed)
        pooled = [sentence for text in self.texts for sentence in text]
        parts = self._parts([pooled], self._vocabulary([pooled], pooled))
        return _mixed(parts, [1 / len(parts)] * len(parts))

    def _unaware_of(self, sentences: Sequence[Sentence]) -> "TextModels":
        spoken = [tuple(filterfalse(is_no_word, sentence)) for sentence in sentences]
        if not self.given or not (learnt := learnt_sentences(self.given, spoken)):
            return self
        log.info("Your language model has seen the sentences that test the recogniser, so a copy will unlearn them")
        return replace(self, given=unlearnt(self.given, learnt))

    def _vocabulary(self, texts: Sequence[Sequence[Sentence]], like: Sequence[Sentence]) -> list[str]:
        """All the lexicon, unless it is huge and there is other text to tell which words matter."""
        if not self.texts or len(self.lexicon) <= MOST_WORDS:
            return list(self.lexicon)
        ranked = [word for word in lm.select_vocabulary(texts, like).words if word in self.lexicon]
        return list(dict.fromkeys([*list(dict.fromkeys([*ranked, *self.lexicon]))[:MOST_WORDS], *self.listed]))

    def _parts(self, texts: Iterable[Sequence[Sentence]], vocabulary: Collection[str]) -> list[lm.LanguageModel]:
        return [lm.train(text, vocabulary=vocabulary) for text in texts] + ([self.given] if self.given else [])


def words_in(texts: Iterable[Iterable[Sequence[str]]]) -> set[str]:
    return {word for text in texts for sentence in text for word in sentence}


def words_in_pairs(model: lm.LanguageModel) -> set[str]:
    """The words that `model` has from its text. Any others came from a list."""
    ids = all_symbol_ids(model.tables, min(model.order, 2))
    return {model.symbols[each] for each in set(ids.ravel().tolist())}


def _with_words(model: lm.LanguageModel, words: Sequence[str]) -> lm.LanguageModel:
    return model.with_words(words) if set(words).difference(model.vocabulary) else model


def _mixed(parts: Sequence[lm.LanguageModel], weights: Sequence[float]) -> lm.LanguageModel:
    model = lm.mix(parts, weights=weights) if len(parts) > 1 else parts[0]
    return lm.prune(model, size=MOST_NGRAMS) if sum(map(len, model.tables)) > MOST_NGRAMS else model
