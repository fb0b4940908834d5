"""Ways to make a target model with a source's help. Each takes a `Transfer` and gives a trained model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.estimation import accumulate
from xlkaldi.acoustic.fmllr import align_adapting, refit_fmllr
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.acoustic.training import Trained, iterate
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori, shifted_by_groups
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source

GROUP_PRIOR_FRAMES = 10
MAP_SCHEDULE = "uautuautu"
LDA_PRIOR_SECONDS = 200  # how much target speech the source's LDA statistics are worth


@dataclass(frozen=True, eq=False)
class Transfer:
    """The target's training stages and a source, with the work that methods share.

    `heard` is the target speech in the source's front end, which need not be that of `stages`.
    """

    stages: Stages
    source: Source
    heard: Speech
    mapping: MapRequest = field(default_factory=MapRequest)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.stages, self.source, self.heard)

    @cached_property
    def phone_map(self) -> PhoneMap:
        return self.mapping.from_speech(self.evidence)

    @cached_property
    def mapped(self) -> Trained:
        """The source's model through the phone map, and the target speech aligned by it."""
        lang = self.evidence.lang
        model = self.source.model_of(lang.inventory, self.phone_map)
        try:
            return Trained(model, *align_adapting(model, lang, self.evidence.projected))
        except InputError as error:
            fix = f"{error.fix}, and that the source is of real speech recorded in a like way"
            raise InputError(error.place, error.problem, fix) from None


def bootstrap(transfer: Transfer) -> Trained:
    """A new tree and Gaussians from target speech, starting from the source's alignments, with LDA from both."""
    stages, mapped = transfer.stages, transfer.mapped
    if transfer.heard.front_end != stages.speech.front_end:
        return stages.following(mapped)
    scatter = transfer.source.scatter
    prior = scatter and replace(scatter, count=LDA_PRIOR_SECONDS * stages.speech.front_end.frame_rate)
    return replace(stages, lda_prior=prior).finish(mapped)


def adapt(transfer: Transfer) -> Trained:
    """The source's tree and Gaussians, MAP-adapted to the target speech."""
    prior = transfer.mapped.model
    levels = [_phone_states(prior), np.arange(prior.tree.leaf_count)]

    def from_prior(mixtures: Mixtures, moments: Moments) -> Mixtures:
        return maximum_a_posteriori(
            shifted_by_groups(mixtures, moments, levels, GROUP_PRIOR_FRAMES), moments, PriorWeights()
        )

    def update(_: Mixtures, moments: Moments, progress: float) -> Mixtures:
        return from_prior(prior.mixtures, moments)

    trained = iterate(
        transfer.mapped,
        transfer.stages.lang,
        MAP_SCHEDULE,
        update,
        "MAP adaptation",
        refit_fmllr if prior.unadapted else None,
    )
    if prior.unadapted is None:
        return trained
    moments = accumulate(trained.model, trained.speech, trained.alignments, trained.speech.with_transforms({}))
    return replace(trained, model=replace(trained.model, unadapted=from_prior(prior.first_pass().mixtures, moments)))


def _phone_states(model: AcousticModel) -> np.ndarray:
    """A number for each leaf, the same for leaves of one state of one phone."""
    table, rows = model.hmms.table, model.hmms.transition_of_leaf
    return model.inventory.phone_numbers[table.unit[rows]] * (table.state.max() + 1) + table.state[rows]


def choose_methods(name: str, same_features: bool) -> dict[str, Callable[[Transfer], Trained]]:
    """The method called `name` or, for "auto", all that can run."""
    methods: dict[str, Callable[[Transfer], Trained]] = {"bootstrap": bootstrap, "map": adapt}
    if name not in ("auto", *methods):
        raise InputError("--method", f"there is no method called {name!r}", f"Use auto, {' or '.join(methods)}")
    if name == "auto":
        return methods if same_features else {"bootstrap": bootstrap}
    if name != "bootstrap" and not same_features:
        fix = "Use bootstrap, or a source built on these features"
        raise InputError(f"--method {name}", "this adapts the source's Gaussians, which are of other features", fix)
    return {name: methods[name]}
