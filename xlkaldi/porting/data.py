"""The data of a training run: the checked corpus, the speech held out from it, the lexicon and the language models."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.settings import TrainSettings
from xlkaldi.porting.text_model import Sentence, words_in
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.porting.word_pieces import piece_grammar
from xlkaldi.runtime.errors import InputError, parameter

SHARE, MOST_SECONDS = 0.2, 600  # of the corpus, to hold out
TOLERANCE = 0.5  # whole speakers are held out if they come this near to the wanted amount
FEWEST_SPEAKERS = 3


@dataclass(frozen=True, eq=False)
class Split:
    """A model of `training` is judged on `dev`. If `dev` is held out from `corpus`, a final model trains on both."""

    corpus: Corpus
    training: Corpus
    dev: Corpus

    @property
    def dev_is_held_out(self) -> bool:
        return self.training is not self.corpus


@dataclass(frozen=True, eq=False)
class TrainingData(Split):
    """`lm` is for the final model. `dev_lm` has learnt no sentence of `dev`, and lacks the words that only dev has."""

    lexicon: Lexicon
    lm: LanguageModel
    dev_lm: LanguageModel
    texts: Sequence[Sequence[Sentence]]
    lm_is_given: bool

    def lm_with_dictionary(self) -> LanguageModel:
        """`dev_lm` with the words that it withholds, if the lexicon seems a dictionary that would have had them."""
        spoken = words_in([self.corpus.sentences, self.dev.sentences])
        given = [word for word in self.lm.vocabulary if word in self.lexicon and not self.lexicon[word][0].guessed]
        withheld = set(given).difference(self.dev_lm.vocabulary)
        is_dictionary = len(set(given) - spoken) > len(withheld)
        return self.dev_lm.with_words(sorted(withheld)) if withheld and is_dictionary else self.dev_lm

    def known_words(self, lm: LanguageModel) -> set[str]:
        """The words that a graph of `lm` can give."""
        return self.lexicon.keys() & lm.vocabulary

    def pieces(self, for_dev: bool) -> Grammar:
        """Of all the text or, `for_dev`, with no sentence of dev and no word that `dev_lm` withholds."""
        judged = set(self.dev.sentences if for_dev else ())
        texts = ((self.training if for_dev else self.corpus).sentences, *self.texts)
        sentences = [sentence for text in texts for sentence in text if sentence not in judged]
        lexicon = self.lexicon.restricted_to((self.dev_lm if for_dev else self.lm).vocabulary)
        return piece_grammar(sentences, lexicon)


def prepare_data(corpus: Corpus, lexicon: Lexicon | None, settings: TrainSettings) -> TrainingData:
    """Raises now whatever would stop the training later. A `dev` that is given adds no word to the lexicon."""
    dev, lm, texts = settings.dev, settings.lm, settings.texts
    vocabulary = Vocabulary.gather(lexicon, [corpus, dev], lm, texts, settings.words, settings.spelling)
    corpus = checks.long_enough(transcribed(corpus, vocabulary.spellings))
    if dev is not None:
        dev = transcribed(dev, vocabulary.spellings)
        corpus = checks.without_dev(corpus, dev)
    lexicon = vocabulary.pronounced(corpus, settings.seed).lexicon
    split = split_for_dev(corpus, dev, settings.seed, text_needed=lm is None or bool(texts))
    models = vocabulary.models(lexicon)
    dev_lm, final_lm = models.for_dev_and_all(split.training, split.dev, split.corpus)
    return TrainingData(
        **vars(split), lexicon=lexicon, lm=final_lm, dev_lm=dev_lm, texts=models.texts, lm_is_given=lm is not None
    )


def split_for_dev(corpus: Corpus, dev: Corpus | None, seed: int, text_needed: bool = False) -> Split:
    """With no `dev`, some of `corpus` is held out. Otherwise `corpus` loses the speech that `dev` has too."""
    if dev is None:
        return Split(corpus, *hold_out(corpus, seed, text_needed))
    corpus = checks.without_dev(corpus, dev)
    return Split(corpus, corpus, dev)


def unknown_share(corpus: Corpus, known: Collection[str]) -> float:
    """The share of the running words that are not `known`."""
    return float(np.mean([word not in known for sentence in corpus.sentences for word in sentence]))


def hold_out(corpus: Corpus, seed: int, text_needed: bool = True) -> tuple[Corpus, Corpus]:
    """Training and dev speech that share no speaker or, where that can't be, no sentence.

    With `text_needed`, the sentences that dev lacks must give a language model, so speakers who read one script stay.
    """
    wanted = min(SHARE * corpus.seconds, MOST_SECONDS)
    dev = _whole_groups(corpus, lambda each: each.speaker, wanted, seed)
    one_script = text_needed and 2 * len(set(dev.sentences)) > len(set(corpus.sentences))
    if one_script or len(corpus.speakers) < FEWEST_SPEAKERS or abs(dev.seconds / wanted - 1) > TOLERANCE:
        dev = _whole_groups(corpus, lambda each: each.words, wanted, seed)
    if len(dev) == len(corpus):
        fix = f"Cut the speech into several sentences, or give {parameter('dev')}"
        raise InputError(corpus.origin, "with only one sentence, none can be held out", fix)
    held = {each.id for each in dev}
    return corpus.subset(each.id for each in corpus if each.id not in held), dev


def _whole_groups(corpus: Corpus, group_of: Callable[[Utterance], Hashable], wanted: float, seed: int) -> Corpus:
    seconds: dict[Hashable, float] = {}
    for each in corpus:
        seconds[group_of(each)] = seconds.get(group_of(each), 0) + each.audio.seconds
    groups, chosen, total = list(seconds), set(), 0.0
    for n in np.random.default_rng(seed).permutation(len(groups)):
        if total < wanted and total + seconds[groups[n]] <= wanted * (1 + TOLERANCE / 2):
            chosen.add(groups[n])
            total += seconds[groups[n]]
    chosen = chosen or {min(groups, key=seconds.__getitem__)}
    return corpus.subset(each.id for each in corpus if group_of(each) in chosen)
