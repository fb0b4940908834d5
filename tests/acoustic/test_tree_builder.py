from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import norm

from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.inventory import Inventory, Unit
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, Tree
from xlkaldi.acoustic.hmm.tree_builder import all_questions, grow_tree, hosts_of_rare_phones, monophone_tree
from xlkaldi.phonology import Phone

INVENTORY = Inventory.for_phones(map(Phone.parse, "aiupbtsmn"))
SUBSETS = [frozenset(values) for size in (1, 2) for values in combinations(range(5), size)]
QUESTIONS = {LEFT: SUBSETS, RIGHT: SUBSETS}


def statistics_of(events, frames):
    return EventStatistics.merge([EventStatistics(events, Moments.of_frames(frames))])


def random_contexts(seed):
    random = np.random.default_rng(seed)
    events = np.zeros((600, 4), int)
    events[:, CENTRE] = 1
    events[:, [LEFT, RIGHT]] = random.choice(5, (600, 2), p=[0.05, 0.1, 0.15, 0.3, 0.4])
    effects = random.normal(size=(2, 5, 3)) * np.array([4, 2, 1, 1, 1])[:, None]
    return events, effects[0, events[:, LEFT]] + effects[1, events[:, RIGHT]] + random.normal(size=(600, 3))


@pytest.mark.parametrize("min_occupancy", [1, 130, 250])
@pytest.mark.parametrize("seed", range(4))
def test_the_first_split_is_the_best_allowed_by_brute_force(seed, min_occupancy):
    events, frames = random_contexts(seed)

    def fit(yes):
        return sum(norm.logpdf(part, part.mean(0), part.std(0)).sum() for part in (frames[yes], frames[~yes]))

    splits = [np.isin(events[:, key], list(values)) for key in QUESTIONS for values in SUBSETS]
    best = max(fit(yes) for yes in splits if min(yes.sum(), (~yes).sum()) >= min_occupancy)
    tree = grow_tree(Tree(0), statistics_of(events, frames), QUESTIONS, max_leaves=2, min_occupancy=min_occupancy)
    assert fit(tree.pdfs_of(events) == 0) == pytest.approx(best)


def test_growth_stops_only_when_no_split_keeps_the_minimum_occupancy():
    events, frames = random_contexts(0)
    tree = grow_tree(Tree(0), statistics_of(events, frames), QUESTIONS, max_leaves=1000, min_occupancy=40)
    leaves = tree.pdfs_of(events)
    assert np.bincount(leaves, minlength=tree.pdf_count).min() >= 40
    for leaf, key, values in product(range(tree.pdf_count), QUESTIONS, SUBSETS):
        yes = np.isin(events[leaves == leaf, key], list(values))
        assert min(yes.sum(), (~yes).sum()) < 40


def test_fixed_units_are_never_split():
    statistics = statistics_of(*random_contexts(0))
    tree = grow_tree(Tree(0), statistics, QUESTIONS, max_leaves=9, min_occupancy=1, fixed_units=frozenset([1]))
    assert tree.pdf_count == 1


def test_a_planted_context_is_found_and_extends_to_an_unheard_phone_of_its_class():
    random, ids = np.random.default_rng(0), {phone: INVENTORY.ids[Unit(phone, "I")] for phone in "aiupbtsmn"}
    heard = [ids[phone] for phone in "aiubtsm"]
    events = np.column_stack([random.choice(heard, (8000, 3)), random.integers(3, size=8000)])
    before_lips = (
        (events[:, CENTRE] == ids["a"]) & (events[:, -1] == 2) & np.isin(events[:, RIGHT], [ids["m"], ids["b"]])
    )
    statistics = statistics_of(events, random.normal(size=(8000, 4)) + 3 * before_lips[:, None])
    start = monophone_tree(INVENTORY, {})
    questions = all_questions(INVENTORY, statistics)
    tree = grow_tree(start, statistics, questions, max_leaves=start.pdf_count + 1, min_occupancy=20)
    leaves = tree.pdfs_of(events)
    np.testing.assert_array_equal(leaves == leaves[before_lips][0], before_lips)
    assert tree.pdfs_of(np.array([[0, ids["a"], ids["p"], 2]]))[0] == leaves[before_lips][0]


def test_a_rare_phone_shares_the_leaves_of_a_similar_one():
    frames = np.full(len(INVENTORY.units) + 1, 100)
    frames[list(INVENTORY.by_phone["b"] | INVENTORY.by_phone["spn"])] = 1
    hosts = hosts_of_rare_phones(INVENTORY, frames, 50)
    assert hosts == {"b": "p", "spn": "sil"}
    events = np.array([(0, INVENTORY.ids[Unit(phone, "B")], 0, 1) for phone in "bpt"])
    rare, host, other = monophone_tree(INVENTORY, hosts).pdfs_of(events)
    assert rare == host != other
