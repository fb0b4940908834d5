"""N-gram models of tokens: events and the phones of several recognisers (section 9.7), and prosody (9.8)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi import lm
from xlkaldi.acoustic.gmm.statistics import sum_by
from xlkaldi.lid.chapter.front_end import (
    SharedFrontEnd,
    contours,
    front_end_of,
    pitch_tracks,
    prosodic_tokens,
    source_of,
)
from xlkaldi.lid.chapter.gmm_ubm import check_has_speech
from xlkaldi.lid.chapter.recognisers import (
    SILENT,
    PhoneRecogniser,
    PhoneString,
    class_of_groups,
    event_numbers,
    single_language_recognisers,
)
from xlkaldi.lid.system import Arrays, Clips, Setup, nested, part
from xlkaldi.lm.ngrams import NgramTable, conditional, windows

_COLUMNS = ("keys", "log10_probabilities", "log10_backoffs")

LONG_PHONE_FRAMES = 8

Streams = list[list[np.ndarray]]  # by stream, then by clip
Tokeniser = Callable[[Clips, SharedFrontEnd, Sequence[PhoneRecogniser]], Streams]


@dataclass(frozen=True, eq=False)
class LanguageNgrams:
    """`models` have the same symbols, and the background comes first. `shares` are the languages' own weights."""

    models: Sequence[lm.LanguageModel]
    shares: np.ndarray

    @classmethod
    def train(
        cls, strings: Sequence[np.ndarray], languages: np.ndarray, order: int, prior_tokens: float
    ) -> "LanguageNgrams":
        """The background counts as `prior_tokens` tokens of each language. For unigrams that is MAP."""
        sentences = _sentences(strings)
        background = lm.train(sentences, order, smoothing="witten-bell")
        members = (np.flatnonzero(languages == language) for language in range(languages.max() + 1))
        own = [
            lm.train([sentences[n] for n in each], order, background.vocabulary, smoothing="witten-bell")
            for each in members
        ]
        tokens = np.bincount(languages, [len(string) for string in strings])
        return cls([background, *own], tokens / (tokens + prior_tokens))

    def scores(self, strings: Sequence[np.ndarray]) -> np.ndarray:
        """(strings, languages): the mean log ratio to the background, over the tokens that training had.

        Every order counts alike, since minutes of speech leave the highest one too noisy to stand alone.
        """
        background = self.models[0]
        ngrams, lengths = windows(_sentences(strings), background.ids, background.order)
        # Where a clip ends says nothing of its language.
        known = ~np.isin(ngrams[:, -1], [background.ids[lm.SENTENCE_END], background.ids[lm.UNKNOWN_WORD]])
        ngrams, owners = ngrams[known], np.repeat(np.arange(len(strings)), lengths)[known]
        codes = np.ravel_multi_index(tuple(ngrams.T + 1), [len(background.symbols) + 1] * background.order)
        _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
        orders = range(1, background.order + 1)
        ratios = np.array([self._log_ratios(ngrams[first, -order:]) for order in orders], np.float32).mean(0)
        counts = np.bincount(owners, minlength=len(strings))
        return sum_by(owners, ratios[rows], len(strings)) / np.maximum(counts, 1)[:, None]

    def _log_ratios(self, ngrams: np.ndarray) -> np.ndarray:
        logs = np.column_stack([conditional(model.tables, ngrams) for model in self.models])
        return np.log(self.shares * 10 ** (logs[:, 1:] - logs[:, :1]) + 1 - self.shares)

    def arrays(self) -> Arrays:
        tables = [table for model in self.models for table in model.tables]
        return {
            "symbols": np.array(self.models[0].symbols),
            "shares": self.shares,
            "ends": np.cumsum([len(table) for table in tables]),
            **{name: np.concatenate([getattr(table, name) for table in tables]) for name in _COLUMNS},
        }

    @classmethod
    def restore(cls, arrays: Arrays) -> "LanguageNgrams":
        columns = (np.split(arrays[name], arrays["ends"][:-1]) for name in _COLUMNS)
        tables, symbols = [NgramTable(*each) for each in zip(*columns, strict=True)], arrays["symbols"].tolist()
        order = len(tables) // (len(arrays["shares"]) + 1)
        models = [lm.LanguageModel(symbols, tables[first : first + order]) for first in range(0, len(tables), order)]
        return cls(models, arrays["shares"])


def _sentences(strings: Sequence[np.ndarray]) -> list[list[str]]:
    return [list(map(str, string.tolist())) for string in strings]


def event_streams(clips: Clips, front_end: SharedFrontEnd, _: Sequence[PhoneRecogniser], classes: int) -> Streams:
    class_of = class_of_groups(classes)[front_end.recogniser.groups]
    return [[event_numbers(class_of[string.phones], classes) for (string,) in front_end.phones(clips)]]


def phone_streams(clips: Clips, front_end: SharedFrontEnd, recognisers: Sequence[PhoneRecogniser]) -> Streams:
    decoded = front_end.phones(clips, recognisers)
    return [[_timed_phones(strings[n]) for strings in decoded] for n in range(len(recognisers))]


def _timed_phones(string: PhoneString) -> np.ndarray:
    tokens = 2 * string.phones + (string.lengths >= LONG_PHONE_FRAMES)
    return tokens if (string.phones != SILENT).any() else tokens[:0]


def prosody_streams(clips: Clips, front_end: SharedFrontEnd, _: Sequence[PhoneRecogniser]) -> Streams:
    class_of, stream = class_of_groups(4)[front_end.recogniser.groups], []
    for clip, track, (string,) in zip(
        front_end.features(clips), pitch_tracks(clips), front_end.phones(clips), strict=True
    ):
        spoken = np.flatnonzero(np.repeat(string.phones != SILENT, string.lengths))
        span = slice(spoken[0], spoken[-1] + 1) if len(spoken) else slice(0)
        classes = np.repeat(class_of[string.phones], string.lengths)
        stream.append(prosodic_tokens(contours(clip, track)[span], classes[span]))
    return [stream]


@dataclass(frozen=True)
class TokenDesign:
    """With `parallel`, the tokeniser gets single-language recognisers."""

    tokenise: Tokeniser
    order: int
    prior_tokens: float
    parallel: bool = False

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "TokenScorer":
        front_end = front_end_of(source := source_of(setup))
        recognisers = single_language_recognisers(source) if self.parallel else ()
        streams = self.tokenise(clips, front_end, recognisers)
        check_has_speech([len(string) for stream in streams for string in stream])
        ngrams = [LanguageNgrams.train(stream, languages, self.order, self.prior_tokens) for stream in streams]
        return TokenScorer(self, front_end, recognisers, ngrams)

    def restore(self, arrays: Arrays) -> "TokenScorer":
        front_end, streams = SharedFrontEnd.restore(part(arrays, "listener")), range(int(arrays["streams"]))
        parallel = streams if self.parallel else ()
        recognisers = [PhoneRecogniser.restore(part(arrays, f"recogniser{n}"), front_end.space) for n in parallel]
        ngrams = [LanguageNgrams.restore(part(arrays, f"ngrams{n}")) for n in streams]
        return TokenScorer(self, front_end, recognisers, ngrams)


@dataclass(frozen=True, eq=False)
class TokenScorer:
    design: TokenDesign
    front_end: SharedFrontEnd
    recognisers: Sequence[PhoneRecogniser]
    ngrams: Sequence[LanguageNgrams]

    def scores(self, clips: Clips) -> np.ndarray:
        streams = self.design.tokenise(clips, self.front_end, self.recognisers)
        return np.mean([each.scores(stream) for each, stream in zip(self.ngrams, streams, strict=True)], axis=0)

    def arrays(self) -> Arrays:
        parts = {f"recogniser{n}": each.arrays() for n, each in enumerate(self.recognisers)}
        parts |= {f"ngrams{n}": each.arrays() for n, each in enumerate(self.ngrams)}
        return {"streams": np.array(len(self.ngrams)), **nested(listener=self.front_end.arrays(), **parts)}
