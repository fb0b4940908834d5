"""Every way to map phones, by name. Each turns `Evidence` into a `PhoneMap`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from xlkaldi.phonology import distance
from xlkaldi.transfer.maps import distances
from xlkaldi.transfer.maps.confusion import Confusions, normalised
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.knowledge import articulatory_costs
from xlkaldi.transfer.phone_map import PhoneMap, PhoneMatrix, StandIn, corresponding_state

DEFAULT_METHOD = "combined"
PLAUSIBLE_DISTANCE = 1.3  # beyond a change of manner or major place, a vote is taken for the recogniser's error
PRIOR_WEIGHT = 0.1  # of articulatory distance, against acoustic distances scaled so that a typical phone's is 1
HALF_TRUSTED_COUNT = 20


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


def by_distance(evidence: Evidence, measure: distances.Distance, name: str) -> PhoneMap:
    """Summed over the states of the two phones."""
    values = distances.state_distances(evidence.target_models, evidence.source_models, measure).sum(2)
    return _best(evidence, PhoneMatrix(tuple(evidence.phones), tuple(evidence.candidates), values, name))


def combined(evidence: Evidence) -> PhoneMap:
    """State by state, articulatory distance plus acoustic distance, trusting the latter as a phone is heard more."""
    sources, inventory = tuple(evidence.candidates), evidence.source.model.inventory
    acoustic = distances.state_distances(evidence.target_models, evidence.source_models, distances.kullback_leibler)
    heard = ~np.isnan(acoustic).all(1).any(1)
    excess = acoustic[heard] - np.nanmin(acoustic[heard], 1, keepdims=True)
    counts = np.array([evidence.counts[phone] for phone in evidence.phones])[heard]
    costs = np.full(acoustic.shape, np.inf)
    costs[heard] = excess / (np.nanmedian(excess) + 1e-9) * (counts / (counts + HALF_TRUSTED_COUNT))[:, None, None]
    costs[np.isnan(costs)] = np.inf
    if evidence.names_mean_sounds:
        # Knowledge gains the weight that the evidence lacks, so that a rare phone follows it.
        weights = PRIOR_WEIGHT * (1 + HALF_TRUSTED_COUNT / counts)
        costs[heard] += (weights[:, None] * articulatory_costs(evidence.phones, evidence.candidates).values[heard])[
            ..., None
        ]
    chosen = {}
    for n in np.flatnonzero(heard):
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
    measures: dict[str, distances.Distance] = {
        "bhattacharyya": partial(distances.bhattacharyya, mean_weight=mean_weight),
        "mahalanobis": distances.mahalanobis,
        "kl": distances.kullback_leibler,
        "symmetric-kl": distances.symmetric_kullback_leibler,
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
