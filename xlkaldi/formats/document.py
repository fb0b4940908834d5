"""What was heard in one recording, in that recording's time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xlkaldi.corpus import Utterance
from xlkaldi.corpus.utterance import Track

_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to spell most of these


@dataclass(frozen=True)
class Span:
    """A word, a phone or a line. Times are in whole milliseconds, so that neighbours meet exactly."""

    text: str
    start: int
    end: int
    confidence: float | None = None


@dataclass(frozen=True)
class Passage:
    """One utterance. `speaker` is empty if the corpus names none."""

    id: str
    speaker: str
    start: int
    end: int
    words: tuple[Span, ...]
    phones: tuple[Span, ...] = ()
    channel: int | None = None
    track: Track | None = None

    @classmethod
    def of(cls, utterance: Utterance, transcript: Any) -> "Passage":
        """From a `Transcript` or an `AlignedTranscript`, whose times count from the utterance's start."""
        audio = utterance.audio
        start, end = milliseconds(audio.start), milliseconds(audio.start + audio.seconds)

        def placed(parts: Iterable[Any]) -> tuple[Span, ...]:
            spans = (
                Span(writable(each.text), start + milliseconds(each.start), start + milliseconds(each.end), sure)
                for each in parts
                for sure in [getattr(each, "confidence", None)]
            )
            return _in_turn(list(spans), end)

        unnamed = utterance.speaker in (utterance.id, audio.path.stem) or utterance.speaker.endswith(
            f"/{audio.path.stem}"
        )
        speaker = "" if unnamed else writable(utterance.speaker)
        words, phones = placed(transcript.words), placed(getattr(transcript, "phones", ()))
        return cls(utterance.id, speaker, start, end, words, phones, audio.channel, utterance.track)


@dataclass(frozen=True)
class Document:
    """`name` is the output's path without its ending. `audio` is None if a command makes the recording.

    `recognised` is false where the words are the user's own, and only their times are ours.
    With `of_phones` the words are phones, which must never be read back as a transcript.
    """

    name: str
    audio: Path | None
    end: int
    passages: tuple[Passage, ...]
    recognised: bool = True
    of_phones: bool = False

    def since(self, start: int) -> "Document":
        """Without what begins before `start`."""

        def later(spans: Sequence[Span]) -> tuple[Span, ...]:
            return tuple(span for span in spans if span.start >= start)

        passages = (
            replace(each, start=max(each.start, start), words=later(each.words), phones=later(each.phones))
            for each in self.passages
            if each.end > start
        )
        return replace(self, passages=tuple(passages))


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def seconds(time: int) -> str:
    return f"{time / 1000:.3f}"


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def _in_turn(spans: Sequence[Span], end: int) -> tuple[Span, ...]:
    """Praat and ELAN allow neither an overlap nor an empty span, which audio that stops inside a word can give."""
    fitted = []
    for span in reversed(spans):
        stop = min(span.end, end)
        end = min(span.start, stop - 1)
        fitted.append(replace(span, start=end, end=stop))
    return tuple(reversed(fitted))
