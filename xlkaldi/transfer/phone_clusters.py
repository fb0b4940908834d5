"""Clustering the phones of a source's languages by how they sound."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.tree import CENTRE, Tree
from xlkaldi.acoustic.hmm.tree_builder import grow_tree
from xlkaldi.phonology import natural_classes
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log
from xlkaldi.transfer.maps.phone_models import PhoneModels, bhattacharyya
from xlkaldi.transfer.source import Source

# A model of less speech is far from every other, and would spend a cluster on itself.
FEWEST_SECONDS = 1.0


class LanguagePhone(NamedTuple):
    phone: str
    language: str

    def __str__(self) -> str:
        return f"{self.phone}@{self.language}"


class Monophones(NamedTuple):
    """`frames` is (phones,). A row of `means` or `variances` has a phone's states end to end."""

    phones: Sequence[LanguagePhone]
    frames: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of_source(cls, source: Source) -> "Monophones":
        """Of each phone that a language has enough of."""
        states = max(map(source.model.inventory.states_of, source.spoken_seconds))
        phones, parts, rare = [], [], 0
        for language, seconds in source.seconds_by_language.items():
            common = [phone for phone in seconds if seconds[phone] >= FEWEST_SECONDS]
            rare += len(seconds) - len(common)
            if common:
                phones += [LanguagePhone(phone, language) for phone in common]
                parts.append(PhoneModels.of_source(source.restricted_to([language]), common, states))
        if not phones:
            problem = f"no language has {FEWEST_SECONDS:g} s of any phone, so there is nothing to cluster"
            raise InputError(source.folder, problem, "Build the source from more speech")
        if rare:
            log.info("%d phones have under %g s in their language, and are not clustered.", rare, FEWEST_SECONDS)
        return cls(
            phones,
            np.concatenate([part.frames.sum(1) for part in parts]),
            np.vstack([part.means.reshape(len(part.phones), -1) for part in parts]),
            np.vstack([part.variances.reshape(len(part.phones), -1) for part in parts]),
        )


def agglomerative(models: Monophones, count: int) -> np.ndarray:
    """Merge the two clusters whose furthest members are nearest, by Bhattacharyya distance, until `count` are left."""
    from scipy.cluster.hierarchy import cut_tree, linkage

    if count == len(models.phones):
        return np.arange(count)
    means, variances = models.means, models.variances
    distances = [
        bhattacharyya((means[n], variances[n]), (means[n + 1 :], variances[n + 1 :])) for n in range(len(means))
    ]
    return cut_tree(linkage(np.concatenate(distances).clip(min=0), "complete"), count).ravel()


def decision_tree(models: Monophones, count: int) -> np.ndarray:
    """Split by the phonetic or language question that most lowers the entropy, until there are `count` leaves.

    The entropy of a Gaussian, weighted by its frames, is the negated log-likelihood that the tree builder compares.
    """
    symbols = sorted({each.phone for each in models.phones})
    numbered = list(enumerate(models.phones))
    classes = [*natural_classes(symbols).values(), *({symbol} for symbol in symbols)]
    languages = dict.fromkeys(each.language for each in models.phones)
    questions = [frozenset(n for n, each in numbered if each.phone in members) for members in classes]
    questions += [frozenset(n for n, each in numbered if each.language == language) for language in languages]
    questions += [frozenset([n]) for n, _ in numbered]
    events = np.zeros((len(numbered), 4), int)
    events[:, CENTRE] = np.arange(len(numbered))
    statistics = EventStatistics(events, Moments.of_gaussians(models.frames, models.means, models.variances))
    return grow_tree(Tree(0), statistics, {CENTRE: questions}, max_leaves=count, min_occupancy=0).pdfs_of(events)


METHODS: dict[str, Callable[[Monophones, int], np.ndarray]] = {"agglomerative": agglomerative, "tree": decision_tree}


def check_clustering(method: str, clusters: int, option: str = parameter("method")) -> None:
    if method not in METHODS:
        raise InputError(option, f"there is no way to cluster called {method!r}", f"Use {' or '.join(METHODS)}")
    if clusters < 1:
        raise InputError(parameter("clusters"), f"{clusters} clusters can't hold any phones", "Give 1 or more")


def cluster_phones(source: Source, clusters: int, method: str = "agglomerative") -> list[tuple[LanguagePhone, ...]]:
    """The well-heard phones of each language in at most `clusters` groups. Phones of one language may share one."""
    check_clustering(method, clusters)
    models = Monophones.of_source(source)
    if clusters > len(models.phones):
        log.warning(
            f"{parameter('clusters')}: there are only %d phones to cluster, so each stands alone.", len(models.phones)
        )
    labels = METHODS[method](models, min(clusters, len(models.phones)))
    groups = (np.flatnonzero(labels == label).tolist() for label in np.unique(labels))
    return sorted(tuple(sorted(models.phones[n] for n in group)) for group in groups)
