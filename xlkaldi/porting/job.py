"""The checked inputs of `train` and `port`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.transcribed import transcribed
from xlkaldi.decoding.summary import Summary
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.held_out import hold_out
from xlkaldi.porting.text_model import Text
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.scoring import Score
from xlkaldi.spelling import Guesser
from xlkaldi.spelling.choice import Spelling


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
    guesser: Guesser  # says further words as those of `lexicon` were said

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
        guesser = vocabulary.pronounced(corpus, seed)
        training, dev = hold_out(corpus, seed, text_needed=lm is None or bool(texts)) if dev is None else (corpus, dev)
        dev_lm, lm = vocabulary.models(guesser.lexicon).for_dev_and_all(training, dev, corpus)
        return cls(corpus, training, dev, held_out, guesser.lexicon, lm, dev_lm, guesser)

    def summary(self, method: str, features: str, result: Score, compared: dict[str, float]) -> Summary:
        known = self.lexicon.keys() & self.dev_lm.vocabulary
        spoken = [word for sentence in self.dev.sentences for word in sentence]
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
            round(100 * sum(word not in known for word in spoken) / len(spoken), 2),
            {name: round(wer, 2) for name, wer in compared.items()},
        )
