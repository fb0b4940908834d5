"""Word and phone times for speech whose words are known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy.fft

from xlkaldi.acoustic.gmm.transforms import align_adapting
from xlkaldi.acoustic.hmm.aligner import report_unaligned
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import GARBAGE, Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.corpus.corpus import with_audio_and_words
from xlkaldi.decoding.grammar import in_phones
from xlkaldi.decoding.long_alignment import align_long
from xlkaldi.decoding.long_recordings import LONG_SECONDS
from xlkaldi.decoding.transcript import (
    AlignedTranscript,
    Word,
    timed_phones,
    timed_units,
    timed_words,
    with_garbage_shared,
)
from xlkaldi.features.extraction import extract
from xlkaldi.features.pauses import LONGEST_SECONDS, excerpt
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log, report_left_out, some_of
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.spelling.guesser import Guesser
from xlkaldi.text.garbage import is_garbage

# Of the way from the best leaf's log likelihood to the median one's. On dev, right transcripts are near 0.1
# and those of other sentences near 0.45.
ILL_FITTING = 0.25
# Aligned boundaries are moved to where the spectrum changes, since training lets a phone's states drift into its
# neighbour's time, and an encoder's frames are 20 ms apart.
SAMPLE_RATE, WINDOW, STEP_RATE = 16000, 256, 200
BAND_EDGES = (np.geomspace(760, 8300, 17) - 700) * WINDOW / SAMPLE_RATE  # even in mels, from 60 to 7,600 Hz
COMPRESSION = 0.1  # the power of a band's energy; a logarithm makes too much of faint noise
# In steps: the furthest move, the move at which a change counts 0.6 times, and the most of a phone that is averaged.
REACH, RELUCTANCE, CONTEXT = 8, 12, 20
BLOCK_SECONDS = 30
PAUSE_SECONDS = 0.3  # untranscribed speech counts as one, and so is cut out
MARGIN_SECONDS = 0.15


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
        log.warning(
            f"Guessed how to say %d words, which {parameter('lexicon')} can give: %s", len(guessed), some_of(guessed)
        )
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
            best, own = scores.max(axis=1), scores[np.arange(len(scores)), alignment.pdfs(model.tree)[judged]]
            if (best - own).sum() > ILL_FITTING * (best - np.median(scores, axis=1)).sum():
                found.append(key)
    return found


def sharpened(transcript: AlignedTranscript, audio: Audio) -> AlignedTranscript:
    """No boundary moves as far as the middle of a phone or a pause, so their order stays."""
    total = int(audio.seconds * STEP_RATE)
    edges = np.unique([0, *(_step(time) for each in transcript.phones for time in (each.start, each.end)), total])
    edges = edges[edges <= total]
    triples = np.column_stack([edges[:-2], edges[1:-1], edges[2:]])
    blocks, moved = triples[:, 1] // (BLOCK_SECONDS * STEP_RATE), dict[int, int]()
    for block in np.unique(blocks):
        own = triples[blocks == block]
        first, last = max(own[0, 1] - CONTEXT, 0), min(own[-1, 1] + CONTEXT, total)
        spectra = _spectra(excerpt(audio, (first / STEP_RATE, last / STEP_RATE)), last - first)
        moved.update(zip(own[:, 1].tolist(), (first + _changes(spectra, own - first)).tolist(), strict=True))

    def at(time: float) -> float:
        return moved.get(_step(time), _step(time)) / STEP_RATE

    def placed(parts: Iterable[Word]) -> tuple[Word, ...]:
        return tuple(replace(each, start=at(each.start), end=at(each.end)) for each in parts)

    return replace(transcript, words=placed(transcript.words), phones=placed(transcript.phones))


def _step(seconds: float) -> int:
    return round(seconds * STEP_RATE)


def _spectra(audio: Audio, steps: int) -> np.ndarray:
    hop = SAMPLE_RATE // STEP_RATE
    samples = np.pad(audio.read(SAMPLE_RATE), ((WINDOW - hop) // 2, WINDOW + steps * hop))
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::hop][:steps]
    powers = np.abs(scipy.fft.rfft(frames * np.hanning(WINDOW).astype(np.float32))) ** 2
    return np.add.reduceat(powers, BAND_EDGES.round().astype(int), axis=1)[:, :-1] ** COMPRESSION


def _changes(spectra: np.ndarray, triples: np.ndarray) -> np.ndarray:
    """For each (previous, own, next) boundary, the step near it that best parts the spectra into two steady runs."""
    previous, own, following = triples.T[:, :, None]
    before, after = own - previous, following - own
    moves = np.array(sorted(range(-REACH, REACH + 1), key=abs))  # where nothing changes, the first wins
    cuts = own + moves.clip(-((before - 1) // 2), (after - 1) // 2)
    first, last = own - (before - before // 4).clip(max=CONTEXT), own + (after - after // 4).clip(max=CONTEXT)
    sums = np.pad(np.cumsum(spectra, axis=0, dtype=float), ((1, 0), (0, 0)))
    left, right = cuts - first, last - cuts
    differences = (sums[cuts] - sums[first]) / left[..., None] - (sums[last] - sums[cuts]) / right[..., None]
    gains = np.square(differences).sum(axis=2) * left * right * np.exp(-0.5 * ((cuts - own) / RELUCTANCE) ** 2)
    return cuts[np.arange(len(cuts)), gains.argmax(axis=1)]


def cut_at_pauses(recording: Utterance, words: Sequence[Word]) -> Iterator[Utterance]:
    if not words:
        return
    starts, ends = np.array([(word.start, word.end) for word in words]).T
    pauses = np.r_[2 * starts[0], starts[1:] - ends[:-1], 2 * (recording.audio.seconds - ends[-1])]
    margins, waiting = np.minimum(pauses / 2, MARGIN_SECONDS).tolist(), [(0, len(words))]
    while waiting:
        first, last = waiting.pop()
        inner = pauses[first + 1 : last]
        if len(inner) and (inner.max() >= PAUSE_SECONDS or ends[last - 1] - starts[first] > LONGEST_SECONDS):
            # Of equal pauses, the one nearest the middle.
            cut = first + 1 + int(np.argmax(inner - 1e-9 * np.abs(np.arange(len(inner)) - len(inner) // 2)))
            waiting += [(cut, last), (first, cut)]
            continue
        audio = excerpt(recording.audio, (words[first].start - margins[first], words[last - 1].end + margins[last]))
        name, said = f"{recording.id}-{round(1000 * audio.start):08}", tuple(word.text for word in words[first:last])
        yield replace(recording, id=name, audio=audio, words=said)
