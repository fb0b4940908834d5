"""The checked inputs of `train` and `port`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.decoding.summary import Summary
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.held_out import hold_out
from xlkaldi.porting.text_model import Sentence, Text, words_in
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.porting.word_pieces import piece_grammar
from xlkaldi.scoring import Score
from xlkaldi.spelling.guesser import Spelling


@dataclass(frozen=True, eq=False)
class Job:
    """`dev_is_held_out` means that `dev` is part of `corpus`, and `training` is the rest."""

    corpus: Corpus
    training: Corpus
    dev: Corpus
    dev_is_held_out: bool
    lexicon: Lexicon
    lm: LanguageModel
    dev_lm: LanguageModel
    texts: Sequence[Sequence[Sentence]]
    may_use_pieces: bool  # not with the user's own language model

    @classmethod
    def check(
        cls,
        corpus: Corpus,
        lexicon: Lexicon | None,
        dev: Corpus | None,
        lm: LanguageModel | None,
        seed: int,
        texts: Sequence[Text] = (),
        words: Iterable[str] = (),
        spelling: Spelling = None,
    ) -> "Job":
        """A `dev` that is given adds no word to the lexicon."""
        vocabulary = Vocabulary.gather(lexicon, [corpus, dev], lm, texts, words, spelling)
        corpus, held_out = checks.long_enough(transcribed(corpus, vocabulary.spellings)), dev is None
        if dev is not None:
            dev = transcribed(dev, vocabulary.spellings)
            corpus = checks.without_dev(corpus, dev)
        lexicon = vocabulary.pronounced(corpus, seed).lexicon
        training, dev = hold_out(corpus, seed, text_needed=lm is None or bool(texts)) if dev is None else (corpus, dev)
        models = vocabulary.models(lexicon)
        dev_lm, final = models.for_dev_and_all(training, dev, corpus)
        return cls(corpus, training, dev, held_out, lexicon, final, dev_lm, models.texts, lm is None)

    @cached_property
    def lm_with_dictionary(self) -> LanguageModel:
        """`dev_lm` with the words that it withholds, if the lexicon seems a dictionary that would have had them."""
        spoken = words_in([self.corpus.sentences, self.dev.sentences])
        given = [word for word in self.lm.vocabulary if word in self.lexicon and not self.lexicon[word][0].guessed]
        withheld = set(given).difference(self.dev_lm.vocabulary)
        is_dictionary = len(set(given) - spoken) > len(withheld)
        return self.dev_lm.with_words(sorted(withheld)) if withheld and is_dictionary else self.dev_lm

    def unknown_share(self, lm: LanguageModel) -> float:
        """Of dev's running words, those that a graph of `lm` can't give."""
        known = self.lexicon.keys() & lm.vocabulary
        return float(np.mean([word not in known for sentence in self.dev.sentences for word in sentence]))

    def pieces(self, for_dev: bool) -> Grammar:
        """Of all the text or, `for_dev`, with no sentence of dev and no word that `dev_lm` withholds."""
        judged = set(self.dev.sentences if for_dev else ())
        texts = ((self.training if for_dev else self.corpus).sentences, *self.texts)
        sentences = [sentence for text in texts for sentence in text if sentence not in judged]
        lexicon = self.lexicon.restricted_to((self.dev_lm if for_dev else self.lm).vocabulary)
        return piece_grammar(sentences, lexicon)

    def summary(self, method: str, features: str, result: Score, compared: dict[str, float]) -> Summary:
        voices = (
            " from the same speakers"
            if set(self.dev.speakers) & set(self.training.speakers)
            else " from other speakers"
        )
        # With no labels each recording counts as a speaker, which says nothing of the voices.
        if len(self.dev.speakers) == len({each.audio.path for each in self.dev}):
            voices = ""
        kind = "held-out" if self.dev_is_held_out else "dev"
        return Summary(
            method,
            features,
            round(self.corpus.seconds / 60, 2),
            f"{self.dev.seconds / 60:.1f} min of {kind} speech{voices}",
            round(result.wer, 2),
            [round(edge, 2) for edge in result.interval],
            round(100 * self.unknown_share(self.dev_lm), 2),
            compared={name: round(wer, 2) for name, wer in compared.items()},
        )
