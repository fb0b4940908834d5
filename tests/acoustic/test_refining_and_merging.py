"""Trees laid over each other, against every event; merged mixtures, against their pools."""

from itertools import count

import numpy as np
import pytest
from scipy import sparse

from xlkaldi.acoustic.gmm.estimation import merged
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE, Split, Tree

STATE_COUNTS = np.array([0, 3, 3, 3, 3, 3])
EVENTS = np.indices((6, 5, 6, 3)).reshape(4, -1).T + np.array([0, 1, 0, 0])


def random_tree(random, depth=5):
    """Some of its leaves are reached by no event."""
    leaves = count()

    def node(depth):
        if not depth:
            return next(leaves)
        key = int(random.choice([LEFT, CENTRE, RIGHT, STATE]))
        values = np.flatnonzero(random.random(3 if key == STATE else 6) < 0.5)
        return Split(key, frozenset(values.tolist()), node(depth - 1), node(depth - 1))

    return Tree(node(depth))


def walk(node, event):
    return node if isinstance(node, int) else walk(node.yes if event[node.key] in node.values else node.no, event)


@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(5))
def test_a_refined_tree_has_the_origins_of_every_event_and_no_idle_leaf(seed, share):
    random = np.random.default_rng(seed)
    ours, theirs = random_tree(random), random_tree(random)
    chosen = random.random(ours.pdf_count) < share
    refined, origins = ours.refined_by(theirs, chosen, STATE_COUNTS)
    here, there, leaves = (np.array([walk(each.root, event) for event in EVENTS]) for each in (ours, theirs, refined))
    np.testing.assert_array_equal(origins[leaves], np.column_stack([here, np.where(chosen[here], there, -1)]))
    assert len(set(leaves)) == refined.pdf_count == len(np.unique(origins, axis=0))


def mean_and_variance(weights, means, variances):
    mean = np.average(means, 0, weights)
    return mean, np.average(variances + (means - mean) ** 2, 0, weights)


@pytest.mark.parametrize("size", [1, 3, 100])
def test_a_merged_leaf_keeps_the_mean_and_variance_of_its_pool(size):
    random = np.random.default_rng(size)
    sizes = random.integers(1, 6, 12)
    weights, shape = np.concatenate([random.dirichlet(np.ones(n)) for n in sizes]), (sizes.sum(), 4)
    old = Mixtures(sizes, weights, random.normal(0, 3, shape), random.uniform(0.2, 2, shape))
    occupancy = random.uniform(1, 100, (8, 12)) * ((random.random((8, 12)) < 0.4) | np.eye(8, 12, dtype=bool))
    new = merged(old, sparse.csr_array(occupancy), size)
    assert new.sizes.max() <= size
    np.testing.assert_allclose(new.sum_by_pdf(new.weights), np.ones(8))
    for leaf, row in enumerate(occupancy):
        own = new.of_pdfs([leaf])
        expected = mean_and_variance(weights * np.repeat(row, sizes), old.means, old.variances)
        np.testing.assert_allclose(mean_and_variance(own.weights, own.means, own.variances), expected)


def merged_singles(means, occupancy, size):
    ones = np.ones(len(means), int)
    return merged(Mixtures(ones, 1.0 * ones, means, np.ones(means.shape)), sparse.csr_array(occupancy[None]), size)


@pytest.mark.parametrize("heaviest", [[0, 1, 2], [0, 3, 6]], ids=["one in each cluster", "all in one cluster"])
def test_merging_recovers_planted_clusters(heaviest):
    random, centres = np.random.default_rng(0), np.array([[-20.0, 0], [0, 30], [20, 0]])
    cluster, occupancy = np.arange(30) % 3, random.uniform(1, 2, 30)
    occupancy[heaviest] = 3
    new = merged_singles(centres[cluster] + random.normal(0, 0.3, (30, 2)), occupancy, 3)
    order = np.argsort(new.means[:, 0])
    np.testing.assert_allclose(new.means[order], centres, atol=0.3)
    np.testing.assert_allclose(new.weights[order], np.bincount(cluster, occupancy) / occupancy.sum())


def test_copies_become_one_gaussian_and_mirror_images_do_not():
    new = merged_singles(np.array([[5.0, -5], [-5, 5], [5, -5]]), np.array([1.0, 1, 2]), 3)
    assert sorted(zip(new.means[:, 0], new.weights, strict=True)) == [(-5, 0.25), (5, 0.75)]
