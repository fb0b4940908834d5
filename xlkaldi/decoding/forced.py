"""Word and phone times for speech whose words are known."""

from collections.abc import Iterator

import numpy as np

from xlkaldi.acoustic.aligner import report_unaligned
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.fmllr import align_adapting
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.transcribed import with_audio_and_words
from xlkaldi.decoding.boundaries import sharpened
from xlkaldi.decoding.editing import in_phones
from xlkaldi.decoding.long_alignment import align_long
from xlkaldi.decoding.long_recordings import LONG_SECONDS
from xlkaldi.decoding.transcript import AlignedTranscript, timed_phones, timed_units, timed_words, with_garbage_shared
from xlkaldi.features.extraction import extract
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.lang.inventory import GARBAGE, Inventory
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, report_left_out, some_of
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.spelling.guesser import Guesser
from xlkaldi.text.garbage import is_garbage

# Of the way from the best leaf's log likelihood to the median one's. On dev, right transcripts are near 0.1
# and those of other sentences near 0.45.
ILL_FITTING = 0.25


def align_corpus(
    model: AcousticModel,
    lexicon: Lexicon,
    corpus: Corpus,
    workspace: Workspace,
    cmvn_prior: np.ndarray | None,
    preferred: Lexicon,
) -> list[AlignedTranscript]:
    """In the corpus's order. Utterances that can't be aligned are logged and left out, unless all fail.

    `lexicon` is the model's own. A word of `preferred` is said as it is there.
    """
    corpus = with_audio_and_words(corpus, {*lexicon, *preferred})
    lexicon = _completed(lexicon, preferred, corpus, model.inventory)
    aligned, faults, short = list[AlignedTranscript](), list[InputError](), []
    for each in corpus:
        if each.audio.seconds <= LONG_SECONDS:
            short.append(each)
            continue
        try:
            with workspace.part() as part:
                aligned.append(align_long(model, lexicon, each, part, cmvn_prior))
        except InputError as fault:
            faults.append(fault)
    try:
        if short:
            aligned += align_transcripts(model, lexicon, extract(short, model.space.front_end, workspace, cmvn_prior))
    except InputError as fault:
        faults.append(fault)
    report_left_out(faults, anything_done=bool(aligned))
    by_id = {transcript.id: transcript for transcript in aligned}
    report_unaligned([each.id for each in short if each.id not in by_id])
    kept = [each for each in corpus if each.id in by_id]
    shared = [with_garbage_shared(by_id[each.id]) for each in kept]
    return list(workspace.map(sharpened, shared, [each.audio for each in kept]))


def _completed(own: Lexicon, preferred: Lexicon, corpus: Corpus, inventory: Inventory) -> Lexicon:
    """With guesses for the other words of `corpus`, which are logged, as are those that can't be said."""
    words = sorted({word for sentence in corpus.sentences for word in sentence})
    given = Lexicon({**own, **in_phones(preferred.restricted_to(words), inventory.phones)})
    lexicon = Guesser(given).completed(words, own.phones)
    if guessed := [word for word in words if word in lexicon and word not in given]:
        log.warning("Guessed how to say %d words, which --lexicon can give: %s", len(guessed), some_of(guessed))
    if unsaid := [word for word in words if word not in lexicon and not is_garbage(word)]:
        log.warning("%d words have no pronunciation, so each is the one phone spn: %s", len(unsaid), some_of(unsaid))
    return lexicon


def align_transcripts(model: AcousticModel, lexicon: Lexicon, speech: Speech) -> Iterator[AlignedTranscript]:
    """Of `speech`, which holds front-end frames, less the utterances whose words don't fit their audio."""
    inventory, rate = model.inventory, speech.front_end.frame_rate
    lang = Lang.build(inventory, lexicon.restricted_to(speech.vocabulary))
    speech, alignments = align_adapting(model, lang, speech.in_space(model.space))
    if doubtful := [key for keys in speech.map(_ill_fitting, alignments, model=model) for key in keys]:
        notice = "%d transcripts fit their audio badly, so check their words before you trust their times: %s"
        log.warning(notice, len(doubtful), some_of(doubtful))
    for shard, whole in zip(speech.shards, alignments, strict=True):
        for utterance, words, alignment in zip(shard.ids, shard.transcripts, whole.by_utterance, strict=True):
            if alignment.aligned.all():
                units = timed_units(alignment, inventory, rate)
                yield AlignedTranscript(utterance, timed_words(words, units), timed_phones(units))


def _ill_fitting(shard: Shard, whole: Alignment, model: AcousticModel) -> list[str]:
    """The ids of the aligned utterances whose states are far from the likeliest, in their words and loud frames."""
    found, inventory = [], model.inventory
    for key, frames, span, alignment in zip(
        shard.ids, shard.utterances(), shard.spans, whole.by_utterance, strict=True
    ):
        units = alignment.units
        judged = (inventory.is_speech[units] | shard.active[span]) & (units != inventory.ids[GARBAGE])
        if alignment.aligned.all() and inventory.is_speech[units].any():
            scores = model.mixtures.log_likelihoods(frames[judged])
            best, own = scores.max(axis=1), scores[np.arange(len(scores)), alignment.leaves(model.tree)[judged]]
            if (best - own).sum() > ILL_FITTING * (best - np.median(scores, axis=1)).sum():
                found.append(key)
    return found
