"""The forms that a syllable might have, and the likeliest of them, which is kept only if dev speech bears it out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from xlkaldi.acoustic.hmm.inventory import POSITIONS
from xlkaldi.phonology.features import describe
from xlkaldi.phonology.syllables import nuclei
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.syllables.instances import Instances, SpokenSyllables
from xlkaldi.transfer.syllables.judges import Judge, log_likelihoods
from xlkaldi.transfer.syllables.syllabary import Form

LEAST_DEV_INSTANCES = 10
LEAST_ACCURACY_GAIN = 0.1
SHORTLIST = 16
FALLBACKS = 4  # forms that are tried on dev


def heard_forms(judge: Judge, instances: Instances, count: int, longest: int, phone_cost: float) -> set[Form]:
    """The `count` best strings of each instance, from a loop over the judge's phones."""
    ends, phones = np.cumsum(instances.lengths), judge.phones
    scores = judge.monophones(instances.frames).reshape(ends[-1], len(phones), -1)
    spans = zip(ends - instances.lengths + instances.margins[:, 0], ends - instances.margins[:, 1], strict=True)
    found = (best_strings(scores[start:end], count, longest, phone_cost) for start, end in spans)
    return {tuple(phones[n] for n in string) for strings in found for string in strings}


def best_strings(scores: np.ndarray, count: int, longest: int, phone_cost: float) -> list[tuple[int, ...]]:
    """The best distinct strings of up to `longest` phones, best first. `scores` is (frames, phones, states).

    Prefixes are ranked with the best completion that they can have, so keeping `count` of them loses nothing.
    """
    frames, phones, _ = scores.shape
    spans = _span_scores(scores) - phone_cost
    best_spans, completions = spans.max(1), [np.append(np.full(frames, -np.inf), 0)]
    for _ in range(longest - 1):
        completions.append(np.maximum(completions[0], (best_spans + completions[-1]).max(1)))
    prefixes, reached = list[tuple[int, ...]]([()]), np.append(0, np.full(frames, -np.inf))[None].astype(np.float32)
    whole: list[tuple[float, tuple[int, ...]]] = []
    for completion in reversed(completions):
        extended = (reached.T[:, :, None, None] + spans[:, None]).max(0).reshape(-1, frames + 1)
        kept = np.argsort(-(extended + completion).max(1), kind="stable")[:count]
        prefixes, reached = [(*prefixes[n // phones], int(n % phones)) for n in kept], extended[kept]
        whole += [(-score, prefix) for score, prefix in zip(reached[:, -1], prefixes, strict=True) if score > -np.inf]
    return [string for _, string in sorted(whole)[:count]]


def one_edit_from(form: Form, phones: Sequence[str]) -> Iterator[Form]:
    for n in range(len(form) + 1):
        yield form[:n] + form[n + 1 :]
        for phone in phones:
            yield (*form[:n], phone, *form[n + 1 :])
            yield (*form[:n], phone, *form[n:])


def may_replace(present: Form, form: Form, keep_plosives: bool) -> bool:
    """It must be a syllable of about the same length. With `keep_plosives`, a first plosive stays one, at its place.

    The closure of that plosive is often lost to a pause, and its place can't be told without it.
    """
    if not form or abs(len(form) - len(present)) > 1 or any(a == b for a, b in pairwise(form)):
        return False
    if len(nuclei(form)) < min(len(nuclei(present)), 1):
        return False
    return not keep_plosives or _plosive_place(present[0]) in (None, _plosive_place(form[0]))


def voicing_partners(phones: Iterable[str], others: Iterable[str]) -> list[str]:
    """Those of `others` that differ from a plosive or affricate of `phones` in voicing alone."""
    wanted = {
        (replace(segments[0], voiced=not segments[0].voiced),)
        for segments in map(describe, phones)
        if len(segments) == 1 and segments[0].manner in ("stop", "affricate")
    }
    return [symbol for symbol in others if describe(symbol) in wanted]


def _plosive_place(symbol: str) -> str | None:
    segments = describe(symbol)
    return segments[0].place if len(segments) == 1 and segments[0].manner == "stop" else None


def _span_scores(scores: np.ndarray) -> np.ndarray:
    """(first frame, phones, frame after the last): the best path through each phone's states."""
    frames, phones, states = scores.shape
    spans = np.full((frames + 1, phones, frames + 1), -np.inf, np.float32)
    paths = np.full((states + 1, frames + 1, phones), -np.inf, np.float32)  # row 0 is the entry
    for time in range(frames):
        paths[0, time] = 0
        paths[1:] = np.maximum(paths[1:], paths[:-1]) + scores[time].T[:, None]
        paths[0, time] = -np.inf
        spans[:, :, time + 1] = paths[-1]
    return spans


@dataclass(frozen=True)
class Search:
    """Costs and gains are in log likelihood."""

    least_instances: int = 20
    loop_best: int = 10  # strings from the phone loop for each instance of the sample
    sample: int = 16  # instances that propose the candidates and shortlist them
    phone_cost: float = 5.0  # more states fit anything better
    least_gain: float = 10.0  # in the mean instance
    keep_plosives: bool = False


@dataclass(frozen=True)
class Ranking:
    """A syllable's best forms, best first, with their mean gains over its present one."""

    gains: Mapping[Form, float]
    instances: int


@dataclass(frozen=True)
class Change:
    """A new form for a syllable in some word positions. `forms` also has the next best that dev bore out."""

    syllable: Form
    positions: str
    old: Form
    forms: tuple[Form, ...]
    instances: int
    gain: float  # in log likelihood, in the mean instance
    dev_instances: int
    accuracy: tuple[float, float]  # on dev, before and after

    @property
    def new(self) -> Form:
        return self.forms[0]


Rankings = dict[str, Ranking]  # for all `POSITIONS` together, and for each that has enough instances


@dataclass(frozen=True, eq=False)
class Searcher:
    """`forms` has every syllable's present form, and `judge_of` gives the model that is to judge a syllable."""

    search: Search
    forms: Mapping[Form, Form]
    judge_of: Callable[[Form], Judge]
    workspace: Workspace

    def rank(self, spoken: SpokenSyllables, syllables: Collection[Form]) -> dict[Form, Rankings]:
        """Those of `syllables` that are heard often enough."""
        rich = [each for each in syllables if spoken.count(each) >= self.search.least_instances]
        found = self.workspace.map(
            partial(_rank, search=self.search),
            [self.forms[each] for each in rich],
            map(self.judge_of, rich),
            (spoken.instances(each, culled=True) for each in rich),
        )
        return {syllable: rankings for syllable, rankings in zip(rich, found, strict=True) if rankings}

    def doubted(self, rankings: Mapping[Form, Rankings]) -> list[Form]:
        return [each for each in rankings if any(_better(own, self.search) for own in rankings[each].values())]

    def confirm(self, rankings: Mapping[Form, Rankings], dev: SpokenSyllables) -> list[Change]:
        tried = [each for each in self.doubted(rankings) if dev.count(each) >= LEAST_DEV_INSTANCES]
        found = self.workspace.map(
            partial(_confirm, forms=self.forms, search=self.search),
            tried,
            map(rankings.__getitem__, tried),
            map(self.judge_of, tried),
            (dev.instances(each) for each in tried),
        )
        return [change for changes in found for change in changes]


def _rank(present: Form, judge: Judge, instances: Instances, search: Search) -> Rankings:
    if len(instances) < search.least_instances or not set(present) <= set(judge.phones):
        return {}
    sample, candidates = instances.at_most(search.sample), set(one_edit_from(present, judge.phones))
    if search.loop_best:
        candidates |= heard_forms(judge, sample, search.loop_best, len(present) + 1, search.phone_cost)
    forms = [
        present,
        *sorted(each for each in candidates - {present} if may_replace(present, each, search.keep_plosives)),
    ]
    counts = Counter(instances.positions.tolist())
    groups = [POSITIONS, *(each for each in POSITIONS if search.least_instances <= counts[each] < len(instances))]
    gains, shortlist = _gains(judge, forms, sample, search), {0}
    for positions in groups:
        order = np.argsort(-gains[:, sample.are_in(positions)].sum(1), kind="stable")
        shortlist.update(order[: SHORTLIST if positions == POSITIONS else FALLBACKS].tolist())
    forms = [forms[n] for n in sorted(shortlist)]
    gains, rankings = _gains(judge, forms, instances, search), Rankings()
    for positions in groups:
        own = gains[:, instances.are_in(positions)]
        means = own.mean(1, float)
        rankings[positions] = Ranking(
            {forms[n]: float(means[n]) for n in np.argsort(-means, kind="stable")}, own.shape[1]
        )
    return rankings


def _scores(judge: Judge, forms: Sequence[Form], instances: Instances, search: Search) -> np.ndarray:
    return log_likelihoods(judge, forms, instances) - search.phone_cost * np.array([[len(form)] for form in forms])


def _gains(judge: Judge, forms: Sequence[Form], instances: Instances, search: Search) -> np.ndarray:
    """Over the first form. One that is too long for an instance does as badly there as the worst that fits."""
    scores = _scores(judge, forms, instances, search)
    fits = np.isfinite(scores)
    return np.where(fits, scores, scores.min(0, where=fits, initial=np.inf)) - scores[0]


def _better(ranking: Ranking, search: Search) -> list[Form]:
    return [form for form, gain in ranking.gains.items() if gain > search.least_gain][:FALLBACKS]


def _confirm(
    syllable: Form, rankings: Rankings, judge: Judge, dev: Instances, forms: Mapping[Form, Form], search: Search
) -> list[Change]:
    """First for all positions together. A position with enough instances may then keep its form, or have its own."""
    if len(dev) < LEAST_DEV_INSTANCES:
        return []
    present, shortlist = forms[syllable], list(rankings[POSITIONS].gains)
    rivals = [form for other, form in forms.items() if other != syllable and set(form) <= set(judge.phones)]
    scores = _scores(judge, shortlist + rivals, dev, search)
    recognised = dict(zip(shortlist, _credit(scores[: len(shortlist)], scores[len(shortlist) :]), strict=True))

    def tried(positions: str) -> Change | None:
        ranking, own = rankings[positions], dev.are_in(positions)
        better = _better(ranking, search)
        if not better or own.sum() < LEAST_DEV_INSTANCES:
            return None
        accuracy = {form: float(recognised[form][own].mean()) for form in (present, *better)}
        passed = tuple(form for form in better if round(accuracy[form] - accuracy[present], 6) >= LEAST_ACCURACY_GAIN)
        if not passed:
            return None
        gain, accuracies = ranking.gains[passed[0]], (accuracy[present], accuracy[passed[0]])
        return Change(syllable, positions, present, passed, ranking.instances, gain, int(own.sum()), accuracies)

    general, changes, rest = tried(POSITIONS), [], ""
    for position in POSITIONS:
        ranking = rankings.get(position)
        general_gain = ranking.gains[general.new] if ranking and general else 0
        if ranking and (special := tried(position)) and special.gain > general_gain + search.least_gain:
            changes.append(special)
        elif general_gain >= 0:
            rest += position
    # A form that no well-heard position wants is only a compromise between theirs.
    wanted = len(rankings) == 1 or any(position in rankings for position in rest)
    return [replace(general, positions=rest), *changes] if general and wanted else changes


def _credit(own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """1 where a form beats every other syllable's, and a share where some of them have that very form."""
    best = rivals.max(0, initial=-np.inf)
    return np.where(own > best, 1, (own == best) / (1 + (rivals == best).sum(0))) * np.isfinite(own)
