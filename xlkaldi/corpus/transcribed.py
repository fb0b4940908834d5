"""The part of a corpus that can be aligned with its transcripts."""

from collections.abc import Collection

from xlkaldi.corpus.corpus import Corpus
from xlkaldi.corpus.utterance import Utterance
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of

LONGEST_UTTERANCE_SECONDS = 300


def transcribed(corpus: Corpus, vocabulary: Collection[str]) -> Corpus:
    """The utterances that have both audio and words, spelt as in `vocabulary`. The rest are listed."""
    corpus = corpus.normalized(vocabulary)
    check_transcripts(corpus)
    if silent := [each.id for each in corpus if not each.words]:
        log.warning("%s: left out %d with no transcript: %s", corpus.origin, len(silent), some_of(silent))
    corpus = corpus.subset(each.id for each in corpus if each.words).readable()
    for each in corpus:
        check_length(each)
    return corpus


def check_transcripts(corpus: Corpus) -> None:
    if not corpus.sentences:
        fix = "Give a table with a text column, a Kaldi text file, or a .txt or annotation file beside each recording"
        raise InputError(corpus.origin, "no utterance has a transcript", fix)


def check_length(utterance: Utterance) -> None:
    if (seconds := utterance.audio.seconds) > LONGEST_UTTERANCE_SECONDS:
        problem = f"this utterance lasts {seconds:.0f} s, and the limit is {LONGEST_UTTERANCE_SECONDS} s"
        fix = "Cut it up with start and end columns, a segments file or shorter annotations"
        raise InputError(utterance.origin, problem, fix)
