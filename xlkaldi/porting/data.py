"""The data of a training run: the checked corpus, the speech held out from it, the lexicon and the language models."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.settings import TrainSettings
from xlkaldi.porting.text_model import Sentence, words_in, words_in_pairs
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.porting.word_pieces import open_grammar
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.text.garbage import is_no_word

SHARE, MOST_SECONDS = 0.2, 600  # of the corpus, to hold out
LARGEST_SHARE, ENOUGH_SECONDS = 1 / 3, 120  # a fifth of a few minutes is too few sentences to count errors on
TRIES, TOLERANCE = 50, 0.15  # the first choice that comes this near to the wanted amount is held out
FEWEST_RUNS, RUN_SECONDS = 5, 30
FEW_NEW_WORDS = 0.05  # of dev; with so few, pieces spoil more known words than they spell new ones
MANY = 6  # speakers or recordings, if all are as long; unequal ones count for less


@dataclass(frozen=True, eq=False)
class Split:
    """A model of `training` is judged on `dev`. If `dev` is held out from `corpus`, a final model trains on both.

    `blocks` numbers dev's utterances by id. Those of one number are neighbours, so their errors go together.
    """

    corpus: Corpus
    training: Corpus
    dev: Corpus
    blocks: Mapping[str, int]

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
    is_open: bool = False  # whether new words are spelt from pieces

    def lm_with_dictionary(self) -> LanguageModel:
        """`dev_lm`, plus the lexicon's words that only dev has if the lexicon seems to be a dictionary.

        It seems so if its words that are never spoken outnumber those that only dev has.
        """
        spoken = words_in([self.corpus.sentences, self.dev.sentences])
        given = [word for word in self.lm.vocabulary if word in self.lexicon]
        if self.lm_is_given:
            spoken |= words_in_pairs(self.lm)  # the rest of its vocabulary is its dictionary
        else:
            given = [word for word in given if not self.lexicon[word][0].guessed]
        withheld = set(given).difference(self.dev_lm.vocabulary)
        is_dictionary = len(set(given) - spoken) > len(withheld)
        return self.dev_lm.with_words(sorted(withheld)) if withheld and is_dictionary else self.dev_lm

    def known_words(self, lm: LanguageModel) -> set[str]:
        """The words that a graph of `lm` can give."""
        return self.lexicon.keys() & lm.vocabulary

    def grammar(self, lm: LanguageModel) -> Grammar:
        """`lm`, mixed with a model of pieces if `is_open`. Only with the final `lm` do the pieces learn from dev."""
        if not self.is_open:
            return Grammar(lm)
        is_final = lm is self.lm
        judged = set(() if is_final else self.dev.sentences)
        texts = ((self.corpus if is_final else self.training).sentences, *self.texts)
        sentences = [sentence for text in texts for sentence in text if sentence not in judged]
        new_share = unknown_share(self.dev, self.known_words(self.lm_with_dictionary() if is_final else lm))
        return open_grammar(sentences, self.lexicon.restricted_to(lm.vocabulary), lm, new_share)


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
    data = TrainingData(
        **vars(split), lexicon=lexicon, lm=final_lm, dev_lm=dev_lm, texts=models.texts, lm_is_given=lm is not None
    )
    new_share = unknown_share(split.dev, data.known_words(data.lm_with_dictionary()))
    return replace(data, is_open=settings.pieces and lm is None and new_share > FEW_NEW_WORDS)


def split_for_dev(corpus: Corpus, dev: Corpus | None, seed: int, text_needed: bool = False) -> Split:
    """With no `dev`, some of `corpus` is held out. Otherwise `corpus` loses the speech that `dev` has too."""
    if dev is None:
        blocks = _blocks(_groups(corpus, text_needed), _wanted_seconds(corpus))
        training, dev = hold_out(corpus, seed, text_needed)
        return Split(corpus, training, dev, {each.id: blocks[each.id] for each in dev})
    if all(is_no_word(word) for words in dev.sentences for word in words):
        problem = "dev has only notes and noises, so no words to count errors on"
        raise InputError(dev.origin, problem, f"Give speech with its words, or leave {parameter('dev')} out")
    corpus = checks.without_dev(corpus, dev)
    return Split(corpus, corpus, dev, _blocks(_groups(dev), dev.seconds))


def unknown_share(corpus: Corpus, known: Collection[str]) -> float:
    """The share of the running words that are not `known`."""
    return float(
        np.mean([word not in known for words in corpus.sentences for word in words if not is_no_word(word)] or 0)
    )


def hold_out(corpus: Corpus, seed: int, text_needed: bool = True) -> tuple[Corpus, Corpus]:
    """Training and dev speech. Dev is one run of `_groups` from each part of the corpus, so it has all kinds of speech.

    With `text_needed`, the sentences that dev lacks must give a language model, so speakers who read one script stay.
    """
    wanted, groups = _wanted_seconds(corpus), _groups(corpus, text_needed)
    if len(groups) == 1:
        fix = f"Cut the speech into several sentences, or give {parameter('dev')}"
        raise InputError(corpus.origin, "with only one sentence, none can be held out", fix)
    seconds, share = _seconds(groups), wanted / corpus.seconds
    places = _places(groups, wanted) % 1
    starts = np.random.default_rng(seed).uniform(0, 1 - share, TRIES)
    choices = [(start <= places) & (places < start + share) for start in starts]
    choices = [each for each in choices if each.any() and not each.all()] or [
        np.arange(len(groups)) == seconds.argmin()
    ]
    chosen = min(choices, key=lambda each: max(abs(seconds[each].sum() / wanted - 1), TOLERANCE))
    held = {each.id for group in compress(groups, chosen) for each in group}
    return corpus.subset(each.id for each in corpus if each.id not in held), corpus.subset(held)


def _wanted_seconds(corpus: Corpus) -> float:
    return min(max(SHARE * corpus.seconds, min(LARGEST_SHARE * corpus.seconds, ENOUGH_SECONDS)), MOST_SECONDS)


def _groups(corpus: Corpus, text_needed: bool = False) -> list[list[Utterance]]:
    """The groups of utterances to hold out whole, in order. Dev should be as new to the model as further speech is.

    Further speech is from new speakers if there are many already, or else from new recordings if there are many of
    those. Otherwise it is new sentences in the same voices.
    """
    in_file = Counter(map(recording_of, corpus))

    def order(each: Utterance) -> tuple[str, str, float]:
        # Clips go by speaker, but the turns of a conversation stay in their order.
        voice = each.speaker if in_file[recording_of(each)] == 1 else ""
        return _by_number(voice), _by_number(recording_of(each)), each.audio.start

    def grouped(key: Callable[[Utterance], Hashable]) -> list[list[Utterance]]:
        found = defaultdict(list)
        for each in utterances:
            found[key(each)].append(each)
        return list(found.values())

    utterances = sorted(corpus, key=order)
    for groups in (grouped(lambda each: each.speaker), grouped(recording_of)):
        shares = _seconds(groups) / corpus.seconds
        are_clips = 2 * len(groups) > len(corpus)
        sentences = sum(len({each.words for each in group}) for group in groups)
        one_script = text_needed and sentences > 2 * len(set(corpus.sentences))
        if 1 / (shares @ shares) >= MANY and not are_clips and not one_script:
            return groups
    one_phrase = len(set(corpus.sentences)) == 1 and not text_needed
    return grouped(lambda each: each.speaker if one_phrase else each.words)


def recording_of(utterance: Utterance) -> str:
    return utterance.audio.command or str(utterance.audio.path)


def _by_number(name: str) -> str:
    """A key that puts clip9 before clip10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _seconds(groups: Sequence[Sequence[Utterance]]) -> np.ndarray:
    return np.array([sum(each.audio.seconds for each in group) for group in groups])


def _places(groups: Sequence[Sequence[Utterance]], dev_seconds: float) -> np.ndarray:
    """Where each group's middle lies, in a corpus of equal parts that are each 1 long and give dev one run."""
    seconds, parts = _seconds(groups), max(FEWEST_RUNS, round(dev_seconds / RUN_SECONDS))
    return (seconds.cumsum() - seconds / 2) * parts / seconds.sum()


def _blocks(groups: Sequence[Sequence[Utterance]], dev_seconds: float) -> dict[str, int]:
    places = _places(groups, dev_seconds)
    return {each.id: int(place) for group, place in zip(groups, places, strict=True) for each in group}
