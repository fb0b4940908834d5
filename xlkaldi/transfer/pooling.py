"""What the languages of a source share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.hmm.inventory import Inventory, TaggedPhone, Unit
from xlkaldi.acoustic.hmm.tree_builder import all_questions
from xlkaldi.lexicon import Pronunciation
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.transfer.phone_clusters import LanguagePhone, check_clustering


@dataclass(frozen=True)
class Pooling:
    """`kind` is mix (ML-mix), tag (ML-tag: the tree may ask a phone's language) or separate (no phone is shared).

    With a way to `cluster`, the phones in each of `clusters` groups share tree roots, whatever their symbols.
    """

    kind: str = "mix"
    cluster: str | None = None
    clusters: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("mix", "tag", "separate"):
            raise InputError(
                parameter("pooling"), f"there is no pooling called {self.kind!r}", "Use mix, tag or separate"
            )
        if self.cluster is None:
            if self.clusters is not None:
                raise InputError(
                    parameter("clusters"),
                    "this needs a way to cluster",
                    f"Add {parameter('cluster_by')} agglomerative or tree",
                )
            return
        if self.clusters is None:
            raise InputError(
                parameter("cluster_by"), "this needs a number of clusters", f"Add {parameter('clusters')} N"
            )
        check_clustering(self.cluster, self.clusters, parameter("cluster_by"))
        if self.kind == "separate":
            raise InputError(
                parameter("cluster_by"), "separate languages share no phones", f"Use {parameter('pooling')} mix or tag"
            )

    @property
    def tags_phones(self) -> bool:
        return self.kind != "mix" or self.cluster is not None

    def spelling(self, pronunciation: Pronunciation, language: str) -> Pronunciation:
        if not self.tags_phones:
            return pronunciation
        phones = tuple(TaggedPhone(phone.symbol, phone.tone, language) for phone in pronunciation.phones)
        return replace(pronunciation, phones=phones)

    def applied_to(self, stages: Stages) -> Stages:
        """Before any clustering."""
        if self.kind != "separate":
            return replace(stages, questions=partial(all_questions, language=self.kind == "tag"))
        inventory, settings = stages.lang.inventory, stages.settings
        roots = inventory.grouped_by(lambda unit: (unit.phone, unit.language))
        # At the size of a pooled model, the roots alone would use up the leaves and none would hear a context.
        growth = len(roots) / len(inventory.by_phone)
        settings = replace(
            settings,
            leaves=round(settings.leaves * growth),
            gaussians=round(settings.gaussians * growth**0.5),
            monophone_gaussians=round(settings.monophone_gaussians * growth),
        )
        return replace(stages, roots=roots, settings=settings)


def roots_of_clusters(inventory: Inventory, clusters: Sequence[Sequence[LanguagePhone]]) -> list[frozenset[int]]:
    """A phone in no cluster joins the one that has most phones with its symbol, if any has."""
    numbers = {member: number for number, members in enumerate(clusters) for member in members}
    by_symbol: dict[str, list[int]] = {}
    for member, number in numbers.items():
        by_symbol.setdefault(member.phone, []).append(number)
    commonest = {phone: max(found, key=found.count) for phone, found in by_symbol.items()}

    def root(unit: Unit) -> Hashable:
        return numbers.get(LanguagePhone(unit.phone, unit.language), commonest.get(unit.phone, unit.phone))

    return inventory.grouped_by(root)
