"""Word and phone times for speech whose words are known."""

from collections.abc import Iterator

import numpy as np

from xlkaldi.acoustic.aligner import report_unaligned
from xlkaldi.acoustic.fmllr import align_adapting
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import with_audio_and_words
from xlkaldi.decoding.boundaries import sharpened
from xlkaldi.decoding.long_alignment import align_long
from xlkaldi.decoding.long_recordings import LONG_SECONDS
from xlkaldi.decoding.transcript import AlignedTranscript, timed_phones, timed_units, timed_words
from xlkaldi.features.extraction import extract
from xlkaldi.features.speech import Speech
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import report_left_out
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.spelling.guesser import with_guesses


def align_corpus(
    model: AcousticModel, lexicon: Lexicon, corpus: Corpus, workspace: Workspace, typical_mean: np.ndarray | None
) -> list[AlignedTranscript]:
    """In the corpus's order. Utterances that can't be aligned are logged and left out, unless all fail."""
    corpus = with_audio_and_words(corpus, lexicon)
    lexicon = with_guesses(lexicon, corpus, lexicon.phones)
    aligned, faults, short = list[AlignedTranscript](), list[InputError](), []
    for each in corpus:
        if each.audio.seconds <= LONG_SECONDS:
            short.append(each)
            continue
        try:
            with workspace.part() as part:
                aligned.append(align_long(model, lexicon, each, part, typical_mean))
        except InputError as fault:
            faults.append(fault)
    try:
        if short:
            aligned += align_transcripts(model, lexicon, extract(short, model.space.front_end, workspace, typical_mean))
    except InputError as fault:
        faults.append(fault)
    report_left_out(faults, anything_done=bool(aligned))
    by_id = {transcript.id: transcript for transcript in aligned}
    report_unaligned([each.id for each in short if each.id not in by_id])
    kept = [each for each in corpus if each.id in by_id]
    return list(workspace.map(sharpened, [by_id[each.id] for each in kept], [each.audio for each in kept]))


def align_transcripts(model: AcousticModel, lexicon: Lexicon, speech: Speech) -> Iterator[AlignedTranscript]:
    """Of `speech`, which holds front-end frames, less the utterances whose words don't fit their audio."""
    inventory, rate = model.inventory, speech.front_end.frame_rate
    lang = Lang.build(inventory, lexicon.restricted_to(speech.vocabulary))
    _, alignments = align_adapting(model, lang, speech.in_space(model.space))
    for shard, whole in zip(speech.shards, alignments, strict=True):
        for utterance, words, alignment in zip(shard.ids, shard.transcripts, whole.by_utterance, strict=True):
            if alignment.aligned.all():
                units = timed_units(alignment, inventory, rate)
                yield AlignedTranscript(utterance, timed_words(words, units), timed_phones(units))
