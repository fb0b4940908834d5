"""The first pass over a long recording whose words are known: recognising it with a model of those words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi import lm
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Utterance
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.long_recordings import transcribe_long
from xlkaldi.decoding.transcript import Transcript, Word
from xlkaldi.features.extraction import extract
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.workspace import Workspace

WINDOW_WORDS = 8
TRUST = 1.3  # in the transcript, against that in an ordinary language model
BEAM, MAX_ACTIVE = 16, 2000  # wide, since finding the right place in the transcript costs much at once


@dataclass(frozen=True, eq=False)
class FirstPass:
    """The recognised words, and on disk the frames, adapted to their voices and without the long pauses."""

    words: Sequence[Word]
    spans: np.ndarray  # (words, 2), in frames
    times: np.ndarray  # (frames,): where each starts in the recording
    active: np.ndarray  # (frames,): loud enough to be speech
    path: Path

    def loader(self, first: int, last: int) -> "partial[tuple[np.ndarray, np.ndarray]]":
        """What an `Item` of these frames loads them with."""
        return partial(_frames, self.path, len(self.times), first, self.active[first:last])


def first_pass_over(
    model: AcousticModel, lexicon: Lexicon, recording: Utterance, workspace: Workspace, cmvn_prior: np.ndarray | None
) -> FirstPass:
    """Some of the recording's words must be in `lexicon`."""
    known = [word for word in recording.words or () if word in lexicon]
    # A pause may fall anywhere, so every word begins a sentence and ends one.
    windows = [known[max(first, 0) : first + WINDOW_WORDS] for first in range(1 - WINDOW_WORDS, len(known))]
    grammar = lm.train(windows, smoothing="witten-bell", open_vocabulary=False)
    search = default_search(model)
    search = replace(search, lm_weight=TRUST * search.lm_weight, beam=BEAM, max_active=MAX_ACTIVE)
    # The transcript may leave speech out, and a guess there could pass for an anchor.
    decoder = Decoder(model, Graph.compile(model, lexicon, grammar), search, guesses=False)
    front_end, path = model.space.front_end, workspace.new_path(".frames")
    times, activity = [np.zeros(0)], [np.zeros(0, bool)]

    def transcribe(segments: Sequence[Utterance], part: Workspace) -> Iterator[Transcript]:
        speech = decoder.prepare(extract(segments, front_end, part, cmvn_prior, cached=False))
        by_id = {
            name: (frames, shard.active[span])
            for shard in speech.shards
            for name, frames, span in zip(shard.ids, shard.utterances(), shard.spans, strict=True)
        }
        with path.open("ab") as file:
            for segment in segments:
                if segment.id in by_id:
                    frames, active = by_id[segment.id]
                    file.write(frames.tobytes())
                    activity.append(active)
                    times.append(
                        segment.audio.start - recording.audio.start + np.arange(len(frames)) / front_end.frame_rate
                    )
        return decoder.transcribe(speech)

    words = transcribe_long(recording, transcribe, workspace).words
    starts = np.maximum.accumulate(np.concatenate(times))
    edges = np.reshape([(word.start, word.end) for word in words], (-1, 2)) - 0.5 / front_end.frame_rate
    return FirstPass(words, np.searchsorted(starts, edges), starts, np.concatenate(activity), path)


def _frames(path: Path, count: int, first: int, active: np.ndarray, _: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    return np.array(np.memmap(path, np.float32, "r").reshape(count, -1)[first : first + len(active)]), active
