"""Every way to map phones, by name, and the user's choice among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi.phonology import Phone, distance, nearest
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.transfer.maps import phone_models
from xlkaldi.transfer.maps.confusion import Confusions, normalised
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.knowledge import articulatory_costs, map_by_knowledge
from xlkaldi.transfer.phone_map import PhoneMap, PhoneMatrix, StandIn, corresponding_state, read_table, spelt_as_in
from xlkaldi.transfer.source import Source

DEFAULT_METHOD = "combined"
PLAUSIBLE_DISTANCE = 1.3  # beyond a change of manner or major place, a vote is taken for the recogniser's error
PRIOR_WEIGHT = 0.1  # of articulatory distance, against acoustic distances scaled so that a typical phone's is 1
HALF_TRUSTED_COUNT = 20
REDRAFTS = 2


def knowledge(evidence: Evidence) -> PhoneMap:
    return evidence.knowledge


def confusion(evidence: Evidence, normalise: bool = True, by_string: bool = False, two_pass: bool = False) -> PhoneMap:
    confusions = Confusions.decode(evidence)
    confusions = confusions.second_pass() if two_pass else confusions
    counts, unit = (confusions.by_string(), "phones") if by_string else (confusions.by_frame(), "frames")
    if normalise:
        return _best(evidence, confusions.matrix(normalised(counts), f"{unit} confused, normalised"))
    return _best(evidence, confusions.matrix(counts, f"{unit} confused"))


def subphone(evidence: Evidence) -> PhoneMap:
    """Each state to the source state that it is most confused with (Schultz and Waibel)."""
    confusions = Confusions.decode(evidence)
    counts, inventory = confusions.by_state(), evidence.source.model.inventory
    scores = normalised(counts.reshape(-1, counts[0, 0].size)).reshape(counts.shape)
    chosen = {}
    for phone, by_state in zip(evidence.phones, scores, strict=True):
        by_state = by_state[: evidence.lang.inventory.states_of(phone)]
        if by_state.any((1, 2)).all():
            best = [np.unravel_index(state.argmax(), state.shape) for state in by_state]
            pairs = [(confusions.sources[n], int(state)) for n, state in best]
            chosen[phone] = tuple(
                StandIn(other, corresponding_state(state, counts.shape[3], inventory.states_of(other)))
                for other, state in pairs
            )
    return _best(evidence, confusions.matrix(normalised(counts.sum((1, 3))), "frames confused, normalised")).changed(
        chosen
    )


def voting(evidence: Evidence) -> PhoneMap:
    """Each phone to the sequence most often heard for it, corrected by phonetic rules (Fung, Ma and Liu)."""
    confusions, chosen = Confusions.decode(evidence), {}
    for phone, votes in confusions.votes().items():
        sequences = [sequence for sequence, _ in votes.most_common()]
        if evidence.names_mean_sounds:
            plausible = [s for s in sequences if all(distance(phone, part) <= PLAUSIBLE_DISTANCE for part in s)]
            same_symbol = evidence.knowledge.stand_ins[phone] == (StandIn(phone),)
            sequences = [] if same_symbol else plausible
        chosen[phone] = tuple(map(StandIn, sequences[0])) if sequences else evidence.knowledge.stand_ins[phone]
    return _best(evidence, confusions.matrix(confusions.by_frame(), "frames confused")).changed(chosen)


def by_distance(evidence: Evidence, measure: phone_models.Distance, name: str) -> PhoneMap:
    """Summed over the states of the two phones."""
    values = phone_models.state_distances(evidence.target_models, evidence.source_models, measure).sum(2)
    return _best(evidence, PhoneMatrix(tuple(evidence.phones), tuple(evidence.candidates), values, name))


def combined(evidence: Evidence) -> PhoneMap:
    """State by state, articulatory distance plus acoustic distance, trusting the latter as a phone is heard more."""
    sources, inventory = tuple(evidence.candidates), evidence.source.model.inventory
    acoustic = phone_models.state_distances(
        evidence.target_models, evidence.source_models, phone_models.kullback_leibler
    )
    seen = ~np.isnan(acoustic).all(1).any(1)
    excess = acoustic[seen] - np.nanmin(acoustic[seen], 1, keepdims=True)
    counts = np.array([evidence.counts[phone] for phone in evidence.phones])[seen]
    costs = np.full(acoustic.shape, np.inf)
    costs[seen] = excess / (np.nanmedian(excess) + 1e-9) * (counts / (counts + HALF_TRUSTED_COUNT))[:, None, None]
    costs[np.isnan(costs)] = np.inf
    if evidence.names_mean_sounds:
        # Knowledge gains the weight that the evidence lacks, so that a rare phone follows it.
        weights = PRIOR_WEIGHT * (1 + HALF_TRUSTED_COUNT / counts)
        costs[seen] += (weights[:, None] * articulatory_costs(evidence.phones, evidence.candidates).values[seen])[
            ..., None
        ]
    chosen = {}
    for n in np.flatnonzero(seen):
        others = [sources[other] for other in costs[n].argmin(0)]
        states = (corresponding_state(k, len(others), inventory.states_of(other)) for k, other in enumerate(others))
        chosen[evidence.phones[n]] = (
            tuple(map(StandIn, others, states)) if len(set(others)) > 1 else (StandIn(others[0]),)
        )
    return _best(evidence, PhoneMatrix(tuple(evidence.phones), sources, costs.mean(2), "combined distance")).changed(
        chosen
    )


def _best(evidence: Evidence, scores: PhoneMatrix) -> PhoneMap:
    """A phone that was never heard keeps the knowledge map's choice."""
    ranked = {phone: scores.ranked(phone) for phone in evidence.phones if evidence.counts[phone]}
    chosen = {phone: (StandIn(options[0][0]),) for phone, options in ranked.items() if options}
    return replace(evidence.knowledge, scores=scores, counts=evidence.counts).changed(chosen)


def all_methods(mean_weight: float = 0.5) -> dict[str, Callable[[Evidence], PhoneMap]]:
    measures: dict[str, phone_models.Distance] = {
        "bhattacharyya": partial(phone_models.bhattacharyya, mean_weight=mean_weight),
        "mahalanobis": phone_models.mahalanobis,
        "kl": phone_models.kullback_leibler,
        "symmetric-kl": phone_models.symmetric_kullback_leibler,
    }
    return {
        "combined": combined,
        "knowledge": knowledge,
        "confusion": confusion,
        "confusion-raw": partial(confusion, normalise=False),
        "confusion-string": partial(confusion, by_string=True),
        "confusion-two-pass": partial(confusion, two_pass=True),
        "subphone": subphone,
        "voting": voting,
        **{name: partial(by_distance, measure=each, name=f"{name} distance") for name, each in measures.items()},
    }


def checked_map(given: PhoneMap, phones: Sequence[str], source: Source) -> PhoneMap:
    """`given` in the spellings of the target's `phones` and of the source. It may leave some phones out."""
    known, stand_ins = source.spoken_seconds, dict[str, tuple[StandIn, ...]]()
    for written, parts in given.stand_ins.items():
        place, phone = given.places.get(written, "the phone map"), spelt_as_in(written, phones)
        parts = tuple(StandIn(spelt_as_in(part.phone, known), part.state) for part in parts)
        for other, state in parts:
            if other not in known:
                near = " ".join(f"/{symbol}/" for symbol, _ in nearest(other, known)[:4])
                raise InputError(place, f"the source has no /{other}/", f"Use one that it has, such as {near}")
            count = source.model.inventory.states_of(other)
            if state is not None and not 0 <= state < count:
                raise InputError(place, f"/{other}/ has no state {state + 1} here", f"Give 1 to {count}, or no number")
        if stand_ins.setdefault(phone, parts) != parts:
            raise InputError(place, f"/{phone}/ is mapped twice, in two spellings", "Keep one of the rows")
    if strangers := [phone for phone in stand_ins if phone not in phones]:
        if 2 * len(strangers) > len(stand_ins):
            problem = f"the lexicon lacks most of the map's phones: {some_of(strangers)}"
            raise InputError(next(iter(given.places.values()), "the phone map"), problem, "Give this lexicon's map")
        log.warning("The map's rows for these phones are unused, as the lexicon lacks them: %s", some_of(strangers))
    return replace(given, stand_ins={phone: stand_ins[phone] for phone in phones if phone in stand_ins})


@dataclass(frozen=True)
class MapRequest:
    """The rows of `given` stand; `method` finds the rest. With no `method`, it is the best for what there is."""

    method: str | None = None
    given: PhoneMap | None = None
    mean_weight: float = 0.5

    @classmethod
    def parse(
        cls, choice: str | Path | PhoneMap | None, mean_weight: float = 0.5, encoding: str = "utf-8"
    ) -> "MapRequest":
        """`choice` is a method's name, a table's path or a map."""
        if not 0 <= mean_weight <= 1:
            raise InputError(parameter("mean_weight"), f"{mean_weight} is not a share", "Give a number from 0 to 1")
        if isinstance(choice, PhoneMap):
            return cls(given=choice)
        if choice is None or (isinstance(choice, str) and choice in all_methods()):
            return cls(choice, mean_weight=mean_weight)
        if not Path(choice).is_file():
            raise InputError(choice, "this is neither a map method nor a file", f"Use {', '.join(all_methods())}")
        return cls(given=read_table(choice, encoding))

    def checked(self, phones: Sequence[str], source: Source, has_speech: bool = True) -> "MapRequest":
        """Raises now whatever would stop the mapping later."""
        request = replace(self, given=self.given and checked_map(self.given, phones, source))
        if not has_speech and self.method not in (None, "knowledge"):
            raise InputError(self.method, "this map is found from speech", "Give a corpus, or use knowledge")
        if self.method == "knowledge" or not has_speech:
            fix = f"Give {parameter('alphabet')} if they are ARPAbet or X-SAMPA; else map them from transcribed speech"
            left = request._unmapped(phones)
            if others := [phone for phone in left if not Phone(phone).is_ipa]:
                raise InputError("the lexicon", f"these phones are not IPA: {some_of(others)}", fix)
            if left and not any(Phone(phone).is_ipa for phone in source.spoken_seconds):
                raise InputError(source.folder, "the source's phones are not IPA", "Map them from transcribed speech")
        return request

    def from_speech(self, evidence: Evidence) -> PhoneMap:
        if self.given and not self._unmapped(evidence.phones):
            return self.given
        name = self.method or DEFAULT_METHOD
        method = all_methods(self.mean_weight)[name]
        found = method(evidence)
        # A flat start places phones worse than a map does, so a map made from one is made again.
        for _ in range(0 if name == "knowledge" or evidence.names_mean_sounds else REDRAFTS):
            found = method(replace(evidence, draft=self._under_given(found)))
        return self._under_given(replace(found, method=name))

    def without_speech(self, phones: Sequence[str], source: Source) -> PhoneMap:
        return self._under_given(map_by_knowledge(phones, source.spoken_seconds))

    def _unmapped(self, phones: Sequence[str]) -> list[str]:
        return [phone for phone in phones if not self.given or phone not in self.given.stand_ins]

    def _under_given(self, found: PhoneMap) -> PhoneMap:
        return found.changed(self.given.stand_ins) if self.given else found
