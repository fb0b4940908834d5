"""Judging a recogniser fairly on the user's own speech."""

from collections.abc import Callable, Hashable

import numpy as np

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.runtime.errors import InputError

SHARE = 0.2
MOST_SECONDS = 600
TOLERANCE = 0.5  # whole speakers are held out if they come this near to the wanted amount
FEWEST_SPEAKERS = 3


def hold_out(corpus: Corpus, seed: int, text_needed: bool = True) -> tuple[Corpus, Corpus]:
    """Training and dev speech that share no speaker or, where that can't be, no sentence.

    With `text_needed`, the sentences that dev lacks must give a language model, so speakers who read one script stay.
    """
    wanted = min(SHARE * corpus.seconds, MOST_SECONDS)
    dev = _whole_groups(corpus, lambda each: each.speaker, wanted, seed)
    one_script = text_needed and 2 * len(set(dev.sentences)) > len(set(corpus.sentences))
    if one_script or len(corpus.speakers) < FEWEST_SPEAKERS or abs(dev.seconds / wanted - 1) > TOLERANCE:
        dev = _whole_groups(corpus, lambda each: each.words, wanted, seed)
    if len(dev) == len(corpus):
        fix = "Cut the speech into several sentences, or give --dev"
        raise InputError(corpus.origin, "with only one sentence, none can be held out", fix)
    held = {each.id for each in dev}
    return corpus.subset(each.id for each in corpus if each.id not in held), dev


def _whole_groups(corpus: Corpus, group_of: Callable[[Utterance], Hashable], wanted: float, seed: int) -> Corpus:
    seconds: dict[Hashable, float] = {}
    for each in corpus:
        seconds[group_of(each)] = seconds.get(group_of(each), 0) + each.audio.seconds
    groups, chosen, total = list(seconds), set(), 0.0
    for n in np.random.default_rng(seed).permutation(len(groups)):
        if total < wanted and total + seconds[groups[n]] <= wanted * (1 + TOLERANCE / 2):
            chosen.add(groups[n])
            total += seconds[groups[n]]
    chosen = chosen or {min(groups, key=seconds.__getitem__)}
    return corpus.subset(each.id for each in corpus if group_of(each) in chosen)
