"""The systems that count tokens: events (section 9.7), phones of several recognisers (9.7) and contours (9.8.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.lid.chapter.background import check_heard
from xlkaldi.lid.chapter.classes import class_of_groups
from xlkaldi.lid.chapter.listener import Listener, listener_of, source_of
from xlkaldi.lid.chapter.ngrams import LanguageNgrams
from xlkaldi.lid.chapter.prosody import contours, pitch_tracks, prosodic_tokens
from xlkaldi.lid.chapter.recognisers import SILENT, PhoneRecogniser, PhoneString, single_language_recognisers
from xlkaldi.lid.chapter.storage import nested, part
from xlkaldi.lid.chapter.triplets import event_numbers
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.system import Arrays, Setup

LONG_PHONE_FRAMES = 8

Streams = list[list[np.ndarray]]  # by stream, then by clip
Tokeniser = Callable[[Clips, Listener, Sequence[PhoneRecogniser]], Streams]


def event_streams(clips: Clips, listener: Listener, _: Sequence[PhoneRecogniser], classes: int) -> Streams:
    class_of = class_of_groups(classes)[listener.recogniser.groups]
    return [[event_numbers(class_of[string.phones], classes) for (string,) in listener.phones(clips)]]


def phone_streams(clips: Clips, listener: Listener, recognisers: Sequence[PhoneRecogniser]) -> Streams:
    heard = listener.phones(clips, recognisers)
    return [[_timed_phones(strings[n]) for strings in heard] for n in range(len(recognisers))]


def _timed_phones(string: PhoneString) -> np.ndarray:
    tokens = 2 * string.phones + (string.lengths >= LONG_PHONE_FRAMES)
    return tokens if (string.phones != SILENT).any() else tokens[:0]


def prosody_streams(clips: Clips, listener: Listener, _: Sequence[PhoneRecogniser]) -> Streams:
    class_of, stream = class_of_groups(4)[listener.recogniser.groups], []
    for sound, track, (string,) in zip(
        listener.sounds(clips), pitch_tracks(clips), listener.phones(clips), strict=True
    ):
        spoken = np.flatnonzero(np.repeat(string.phones != SILENT, string.lengths))
        span = slice(spoken[0], spoken[-1] + 1) if len(spoken) else slice(0)
        classes = np.repeat(class_of[string.phones], string.lengths)
        stream.append(prosodic_tokens(contours(sound, track)[span], classes[span]))
    return [stream]


@dataclass(frozen=True)
class TokenDesign:
    """With `parallel`, the tokeniser gets single-language recognisers."""

    tokenise: Tokeniser
    order: int
    prior_tokens: float
    parallel: bool = False

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "TokenScorer":
        listener = listener_of(source := source_of(setup))
        recognisers = single_language_recognisers(source) if self.parallel else ()
        streams = self.tokenise(clips, listener, recognisers)
        check_heard([len(string) for stream in streams for string in stream])
        ngrams = [LanguageNgrams.train(stream, languages, self.order, self.prior_tokens) for stream in streams]
        return TokenScorer(self, listener, recognisers, ngrams)

    def restore(self, arrays: Arrays) -> "TokenScorer":
        listener, streams = Listener.restore(part(arrays, "listener")), range(int(arrays["streams"]))
        parallel = streams if self.parallel else ()
        recognisers = [PhoneRecogniser.restore(part(arrays, f"recogniser{n}"), listener.space) for n in parallel]
        ngrams = [LanguageNgrams.restore(part(arrays, f"ngrams{n}")) for n in streams]
        return TokenScorer(self, listener, recognisers, ngrams)


@dataclass(frozen=True, eq=False)
class TokenScorer:
    design: TokenDesign
    listener: Listener
    recognisers: Sequence[PhoneRecogniser]
    ngrams: Sequence[LanguageNgrams]

    def scores(self, clips: Clips) -> np.ndarray:
        streams = self.design.tokenise(clips, self.listener, self.recognisers)
        return np.mean([each.scores(stream) for each, stream in zip(self.ngrams, streams, strict=True)], axis=0)

    def arrays(self) -> Arrays:
        parts = {f"recogniser{n}": each.arrays() for n, each in enumerate(self.recognisers)}
        parts |= {f"ngrams{n}": each.arrays() for n, each in enumerate(self.ngrams)}
        return {"streams": np.array(len(self.ngrams)), **nested(listener=self.listener.arrays(), **parts)}
