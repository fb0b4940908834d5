"""Word and phone times for speech whose words are known."""

from collections.abc import Iterator
from dataclasses import dataclass

from xlkaldi.acoustic.fmllr import align_adapting
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.transcript import Transcript, Word, timed_units, timed_words
from xlkaldi.features.speech import Speech
from xlkaldi.lang.inventory import GARBAGE
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone


@dataclass(frozen=True)
class AlignedTranscript(Transcript):
    """`phones` leaves pauses out. A word with no pronunciation is the one phone `spn`."""

    phones: tuple[Word, ...]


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
