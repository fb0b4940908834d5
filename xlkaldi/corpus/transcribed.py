"""The part of a corpus that can be aligned with its transcripts."""

from collections.abc import Collection

from xlkaldi.corpus.corpus import Corpus
from xlkaldi.corpus.utterance import Utterance
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.text.garbage import is_no_word

LONGEST_UTTERANCE_SECONDS = 300


def transcribed(corpus: Corpus, vocabulary: Collection[str]) -> Corpus:
    """As `with_audio_and_words`, for training, which takes each utterance whole."""
    corpus = with_audio_and_words(corpus, vocabulary)
    # A note such as [sings a song] may well cover speech.
    notes = [each.id for each in corpus if all(map(is_no_word, each.words or ()))]
    if 0 < len(notes) < len(corpus):
        log.warning("%s: left out %d with only notes or noise: %s", corpus.origin, len(notes), some_of(notes))
        corpus = corpus.subset({each.id for each in corpus}.difference(notes))
    for each in corpus:
        check_length(each)
    return corpus


def with_audio_and_words(corpus: Corpus, vocabulary: Collection[str]) -> Corpus:
    """The utterances that have both, spelt as in `vocabulary`. The rest are listed."""
    corpus = corpus.normalized(vocabulary, tell=True)
    check_transcripts(corpus)
    if silent := [each.id for each in corpus if not each.words]:
        log.warning("%s: left out %d with no transcript: %s", corpus.origin, len(silent), some_of(silent))
    return corpus.subset(each.id for each in corpus if each.words).readable()


def check_transcripts(corpus: Corpus) -> None:
    if not corpus.sentences:
        fix = "Give a table with a text column, a Kaldi text file, or a .txt or annotation file beside each recording"
        raise InputError(corpus.origin, "no utterance has a transcript", fix)


def check_length(utterance: Utterance) -> None:
    if (seconds := utterance.audio.seconds) > LONGEST_UTTERANCE_SECONDS:
        problem = f"this utterance lasts {seconds:.0f} s, and the limit is {LONGEST_UTTERANCE_SECONDS} s"
        fix = (
            "Cut it up with start and end columns or shorter annotations, or let a first model do so: "
            "`xlkaldi align MODEL CORPUS --format table`"
        )
        raise InputError(utterance.origin, problem, fix)
