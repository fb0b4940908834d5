"""Making a corpus, a lexicon and a language model agree, before any long work."""

from collections import Counter
from collections.abc import Collection

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.spelling.guesser import FEWEST_ENTRIES, strangeness
from xlkaldi.text import Normalizer
from xlkaldi.text.garbage import is_garbage

LEAST_SPEECH_SECONDS = 10
MOST_STRANGENESS = 1.6  # samples of 30 words of a corpus's own language reach 1.5
MOST_PHONES = 2000  # with four word positions each, their ids fit in 16 bits


def check_phones(phones: Collection[Phone]) -> None:
    if len(phones) > MOST_PHONES:
        problem = f"it has {len(phones)} different phones, and the limit is {MOST_PHONES}"
        raise InputError("the lexicon", problem, "Put a space between the phones of each word")


def for_training(corpus: Corpus, lexicon: Lexicon) -> Corpus:
    """For a lexicon that nothing will be added to."""
    corpus = transcribed(corpus, lexicon)
    check_coverage(corpus, lexicon)
    return long_enough(corpus)


def check_coverage(corpus: Corpus, lexicon: Lexicon) -> None:
    spoken = [word for sentence in corpus.sentences for word in sentence if not is_garbage(word)]
    missing = Counter(word for word in spoken if word not in lexicon)
    commonest = [word for word, _ in missing.most_common()]
    if not spoken:
        raise InputError(corpus.origin, "all is marked foreign, unclear or noise", "Give speech with its words")
    if 2 * missing.total() > len(spoken):
        first = next(each for each in corpus if commonest[0] in (each.words or ()))
        problem = f"{missing.total()} of the {len(spoken)} words spoken are not in the lexicon: {some_of(commonest)}"
        raise InputError(first.origin, problem, "Add them, or check that the lexicon is for this language")
    if missing:
        notice = "%s: %d words have no pronunciation, so they count as noise and can't be recognised: %s"
        log.warning(notice, corpus.origin, len(missing), some_of(commonest))


def check_language(words: Counter[str], lexicon: Lexicon, place: object) -> None:
    """A partial lexicon may lack most `words`, but then they are spelt like its own."""
    missing = [word for word, _ in words.most_common() if word not in lexicon and not is_garbage(word)]
    count = sum(words[word] for word in missing)
    judged = len(lexicon) >= FEWEST_ENTRIES and 2 * count > words.total()
    if judged and strangeness(missing, lexicon) > MOST_STRANGENESS:
        problem = f"{count} of the {words.total()} words are not in the lexicon: {some_of(missing)}"
        fix = f"Check that it is for this language and spelling; `port` also works with {parameter('lexicon')} none"
        raise InputError(place, f"{problem}, and they are not spelt like its words", fix)


def long_enough(corpus: Corpus) -> Corpus:
    if corpus.seconds < LEAST_SPEECH_SECONDS:
        fix = f"Give at least {LEAST_SPEECH_SECONDS} s; useful models start at a few minutes"
        raise InputError(corpus.origin, f"there are only {corpus.seconds:.1f} s of transcribed speech", fix)
    return corpus


def without_dev(corpus: Corpus, dev: Corpus) -> Corpus:
    """Speech that trained a model can't judge it."""
    judged = {each.audio.fingerprint() for each in dev}
    kept = corpus.subset(each.id for each in corpus if each.audio.fingerprint() not in judged)
    if kept.seconds < LEAST_SPEECH_SECONDS:
        raise InputError(
            dev.origin,
            "dev is the training speech",
            f"Give other speech as {parameter('dev')}, or leave {parameter('dev')} out",
        )
    if len(kept) < len(corpus):
        log.warning("%s: left out %d utterances that are also in dev", corpus.origin, len(corpus) - len(kept))
    return kept


def spelt_as(lm: LanguageModel, lexicon: Lexicon) -> LanguageModel:
    """`lm` with the lexicon's capitals, and a count of the words that can't be recognised."""
    normalizer, taken, renamed = Normalizer(lexicon), set(lm.vocabulary), dict[str, str]()
    for word in lm.vocabulary:
        spelling = normalizer.words([word])
        if len(spelling) == 1 and spelling[0] in lexicon and spelling[0] not in taken:
            taken.add(renamed.setdefault(word, spelling[0]))
    lm = lm.respelled(renamed) if renamed else lm
    dropped = [word for word in lm.vocabulary if word not in lexicon]
    if len(dropped) == len(lm.vocabulary):
        raise InputError(
            "the language model", "none of its words is in the lexicon", "Check that both are of one language"
        )
    if dropped:
        log.warning("Dropped %d words of the language model that the lexicon lacks: %s", len(dropped), some_of(dropped))
    return lm
