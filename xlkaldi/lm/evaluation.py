"""Perplexity, counted and printed as SRILM does."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import ABSENT, LOG10_NEARLY_ZERO, conditional
from xlkaldi.lm.symbols import UNKNOWN_WORD
from xlkaldi.lm.windows import windows
from xlkaldi.runtime.errors import InputError


@dataclass(frozen=True)
class Perplexity:
    """SRILM's counts for a text. `logprob` is to base 10, and leaves out `oovs` and `zeroprobs`."""

    sentences: int
    words: int  # with the OOVs, without `</s>`
    oovs: int
    zeroprobs: int
    logprob: float  # to base 10, of the other words and each `</s>`

    @property
    def ppl(self) -> float:
        """The perplexity for each scored word and `</s>`; NaN if there is none."""
        return self._for_each_of(self.words - self.oovs - self.zeroprobs + self.sentences)

    @property
    def ppl1(self) -> float:
        """The same `logprob` spread over the scored words alone."""
        return self._for_each_of(self.words - self.oovs - self.zeroprobs)

    def _for_each_of(self, count: int) -> float:
        try:
            return 10 ** (-self.logprob / count) if count > 0 else math.nan
        except OverflowError:
            return math.inf

    def __str__(self) -> str:
        ppl, ppl1 = ("undefined" if math.isnan(value) else f"{value:.7g}" for value in (self.ppl, self.ppl1))
        return (
            f"{self.sentences} sentences, {self.words} words, {self.oovs} OOVs\n"
            f"{self.zeroprobs} zeroprobs, logprob= {self.logprob:.7g} ppl= {ppl} ppl1= {ppl1}"
        )


def perplexity(model: LanguageModel, sentences: Iterable[Sequence[str]], *, score_unknown: bool = False) -> Perplexity:
    """Words outside the vocabulary and words of probability zero are counted, not scored.

    With `score_unknown`, the former are scored as `<unk>`, and none is an OOV.
    """
    if score_unknown and UNKNOWN_WORD not in model.ids:
        raise InputError("language model", f"it has no {UNKNOWN_WORD}", "Leave unknown words unscored")
    ngrams, lengths = windows(sentences, model.ids, model.order)
    if not score_unknown:
        ngrams = ngrams[ngrams[:, -1] != model.ids.get(UNKNOWN_WORD, ABSENT)]
    scores, tokens = conditional(model.tables, ngrams), int(lengths.sum())
    possible = scores[scores > LOG10_NEARLY_ZERO]
    return Perplexity(
        len(lengths), tokens - len(lengths), tokens - len(scores), len(scores) - len(possible), float(possible.sum())
    )
