"""The cases run in a process of their own, so that a crash or a hang is a failure that names its case."""

import subprocess
import sys

import pytest

from tests.conftest import CHECKOUT
from tests.decoding.hostile_grammars import EXPECTED, GRAMMARS
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.kaldi import graphs
from xlkaldi.runtime.errors import InputError


def test_each_case_ends_and_says_what_is_wrong(toy_model_folder):
    command = [sys.executable, "-m", "tests.decoding.hostile_grammars", toy_model_folder]
    try:
        done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, encoding="utf-8", timeout=300)
    except subprocess.TimeoutExpired as stopped:
        pytest.fail(f"This case hangs: {stopped.stdout.splitlines()[-1]}")
    assert done.returncode == 0, f"This case crashes: {done.stdout.splitlines()[-1:]}\n{done.stderr}"
    outcomes = dict(line.split("\t") for line in done.stdout.splitlines())
    assert {case: outcomes[case] for case, expected in EXPECTED.items() if expected not in outcomes[case]} == {}


def test_determinising_is_stopped_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(graphs, "MOST_SECONDS", 0.1)
    monkeypatch.setattr(graphs, "SPARE_STATES", 10**9)
    with pytest.raises(InputError, match="can't be determinised"):
        Grammar.of(GRAMMARS["exponential"][1]())
