from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.transfer.phone_clusters import METHODS
from xlkaldi.transfer.source_files import LanguageStatistics

PLANTED = [
    "a@north a@south",
    "i@north i@south u@north u@south",
    "m@north m@south n@north n@south",
    "p@north t@north",
    "p@south t@south",
]


@pytest.fixture(scope="module")
def planted(toy_source):
    """The last two clusters differ only in one state's variance, and s is too rare to judge."""
    random, phones = np.random.default_rng(0), ["", *toy_source.model.inventory.by_phone]
    centres = random.normal(0, 2, (len(PLANTED) + 1, 3, 40))
    centres[4] = centres[3]
    rows, gaussians = [], []
    for (cluster, members), state in product(enumerate([*PLANTED, "s@north"]), range(3)):
        for phone, language in (member.split("@") for member in members.split()):
            rows.append((toy_source.languages.index(language), phones.index(phone), state))
            mean = centres[cluster, state] + random.normal(0, 0.05, 40)
            variance = np.full(40, 6.0 if (cluster, state) == (4, 2) else 1.0)
            gaussians.append((5 if phone == "s" else random.integers(200, 900), mean, variance))
    moments = Moments.of_gaussians(*map(np.array, zip(*gaussians, strict=True)))
    return replace(
        toy_source, statistics=LanguageStatistics(np.zeros((0, 5), int), np.zeros(0), np.array(rows), moments)
    )


@pytest.mark.parametrize("method", METHODS)
def test_planted_clusters_are_found(planted, method):
    assert [" ".join(map(str, members)) for members in xk.cluster_phones(planted, 5, method)] == PLANTED


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("asked", "made"), [(1, 1), (9, 9), (14, 14), (99, 14)])
def test_every_well_heard_phone_is_in_one_cluster(planted, method, asked, made):
    clusters = xk.cluster_phones(planted, asked, method)
    assert len(clusters) == made
    assert sorted(str(member) for members in clusters for member in members) == sorted(" ".join(PLANTED).split())


def test_the_command_prints_a_cluster_a_line(toy_source, run_xlkaldi):
    result = run_xlkaldi("source", "cluster", toy_source.folder, "--method", "tree", "--clusters", 12)
    clusters = [set(line.split()) for line in result.stdout.splitlines()]
    assert len(clusters) == 12
    assert any({"s@north", "s@south"} <= members for members in clusters)
