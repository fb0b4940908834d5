"""Word and phone times for speech whose words are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.aligner import report_unaligned
from xlkaldi.acoustic.fmllr import align_adapting
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.transcribed import transcribed
from xlkaldi.decoding.transcript import Transcript, Word, timed_units, timed_words
from xlkaldi.features.extraction import extract
from xlkaldi.features.speech import Speech
from xlkaldi.lang.inventory import GARBAGE
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.spelling.guesser import with_guesses


@dataclass(frozen=True)
class AlignedTranscript(Transcript):
    """`phones` leaves pauses out. A word with no pronunciation is the one phone `spn`."""

    phones: tuple[Word, ...]


def align_corpus(
    model: AcousticModel, lexicon: Lexicon, corpus: Corpus, workspace: Workspace, typical_mean: np.ndarray | None
) -> list[AlignedTranscript]:
    """In the corpus's order. Utterances that can't be aligned are logged and left out."""
    corpus = transcribed(corpus, lexicon)
    lexicon = with_guesses(lexicon, corpus, lexicon.phones)
    speech = extract(corpus, model.space.front_end, workspace, typical_mean)
    by_id = {transcript.id: transcript for transcript in align_transcripts(model, lexicon, speech)}
    report_unaligned([each.id for each in corpus if each.id not in by_id])
    return [by_id[each.id] for each in corpus if each.id in by_id]


def align_transcripts(model: AcousticModel, lexicon: Lexicon, speech: Speech) -> Iterator[AlignedTranscript]:
    """Of `speech`, which holds front-end frames, less the utterances whose words don't fit their audio."""
    inventory, rate = model.inventory, speech.front_end.frame_rate
    lang = Lang.build(inventory, lexicon.restricted_to(speech.vocabulary))
    _, alignments = align_adapting(model, lang, speech.in_space(model.space))
    for shard, whole in zip(speech.shards, alignments, strict=True):
        for utterance, words, alignment in zip(shard.ids, shard.transcripts, whole.by_utterance, strict=True):
            if alignment.aligned.all():
                units = timed_units(alignment, inventory, rate)
                phones = tuple(
                    Word(str(Phone(unit.phone, unit.tone)), start, end)
                    for unit, start, end in units
                    if unit.position or unit == GARBAGE
                )
                yield AlignedTranscript(utterance, timed_words(words, units), phones)
