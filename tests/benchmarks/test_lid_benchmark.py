import re
import sys
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.lid import __main__ as benchmark
from benchmarks.lid import tables, whisper
from benchmarks.lid.conditions import in_condition, runs
from benchmarks.lid.folds import SOURCE, TESTS, Fold, read_groups
from benchmarks.lid.results import Result, fused
from benchmarks.lid.scores import Scores
from local.toy import make_language
from xlkaldi.lid.evaluation import evaluate
from xlkaldi.lid.identifier import SYSTEMS
from xlkaldi.lid.system import Clips, Setup
from xlkaldi.lid.training import train


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    for seed, name in enumerate(("aa", "bb", "eo")):
        make_language(folder, name, utterances=30, speakers=6, seed=seed)
    return folder


def speakers(corpora):
    return {speaker for corpus in corpora for speaker in corpus.speakers}


def test_no_test_speaker_trains_anything(world):
    groups = read_groups(world)
    for fold in (Fold.of(groups, group) for group in TESTS):
        assert not speakers(fold.test) & (speakers(fold.train) | speakers(each[SOURCE] for each in groups.values()))
        assert sum(map(len, fold.train + fold.test)) == 90


def test_runs_end_nearest_the_wanted_length():
    assert list(runs([4, 4, 3, 9, 4, 4, 5, 2], 10)) == [range(3), range(3, 4), range(4, 6)]


def test_joined_clips_hold_their_parts_once(toy, tmp_path):
    clips = toy.corpus("test").utterances
    joined = [each.audio.read(16000).tobytes() for each in in_condition(clips, "10 s", tmp_path)]
    uses = [sum(whole.count(each.audio.read(16000).tobytes()) for whole in joined) for each in clips]
    assert max(uses) == 1
    used = sum(each.audio.seconds for each, count in zip(clips, uses, strict=True) if count)
    assert sum(map(len, joined)) / 4 / 16000 == pytest.approx(used)
    assert sum(each.audio.seconds for each in clips) - used < 7.5


def test_the_benchmarks_probabilities_are_the_products(world, workspace, tmp_path):
    fold = Fold.of(read_groups(world), 2)
    scores = Scores(tmp_path, Clips([], workspace), Setup(features="mfcc"), None)
    ours = fused(["encoder"], [fold], ["single"], scores)["single"]
    logs, labels = evaluate(train(fold.train, systems=["encoder"], features="mfcc"), fold.test).closed_set
    assert ours.labels.tolist() == labels.tolist()
    np.testing.assert_allclose(ours.log_probabilities, logs, atol=1e-3)


def test_a_second_run_prints_the_same_without_training(world, toy, tmp_path, monkeypatch, capsys):
    arguments = f"--world {world} --work {tmp_path} --features mfcc --systems encoder --open-set --add {toy.folder}"
    monkeypatch.setattr(sys, "argv", ["", *arguments.split(), "--conditions", "single", "30 s"])
    benchmark.main()
    first = capsys.readouterr().out
    assert all(part in first for part in ("single: 15 clips", "## Esperanto", "## None of these", "| target-s00 |"))
    assert re.search(
        r"\| single \| [\d.]+% of 5 \| [\d.]+% of 10 \| [\d.]+% of 10 \|", first
    )  # one language is unknown
    monkeypatch.setitem(SYSTEMS, "encoder", replace(SYSTEMS["encoder"], train=None))
    benchmark.main()
    assert capsys.readouterr().out == first


def test_whisper_is_compared_on_its_own_clips():
    logs = np.log([[0.3, 0.1, 0.6], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.1, 0.8, 0.1]])
    ours = Result(logs, np.array([0, 1, 2, 0]), np.array(list("wxyz")), None, None)
    answers = {
        "aa/w": {"aa": -1, "bb": -2, "zz": 0},
        "bb/x": {"aa": 0, "bb": -2, "zz": -1},
        "eo/y": {"aa": 0, "bb": -1, "zz": -2},
    }
    rows = [line.split(" | ")[1:] for line in tables.beside_whisper(ours, ["aa", "bb", "eo"], answers).splitlines()[2:]]
    assert [[float(cell.partition("%")[0]) for cell in row] for row in rows] == [
        [0, 0],
        [50, 33.3],
        [100, 66.7],
        [50, 66.7],
    ]


def test_a_larger_sample_for_whisper_holds_a_smaller(world):
    groups = read_groups(world)
    larger = whisper.sample(groups, 5)
    assert larger[:6] == whisper.sample(groups, 2)
    assert all(clip.speaker in speakers(groups[language][n] for n in TESTS) for language, clip in larger)


def test_a_fusions_gain_is_over_its_best_member():
    def wrong_in(count):
        right = np.arange(200) % 10 >= count
        logs = np.log(np.where(right[:, None], [0.9, 0.1], [0.1, 0.9]))
        return {"single": Result(logs, np.zeros(200, int), None, np.arange(200) // 10, None)}

    results = {"poor": wrong_in(4), "good": wrong_in(2), "both": wrong_in(1)}
    assert tables.gains(results, {"both": ("poor", "good")}).endswith("| both | single | good | 50% (50 to 50) |")
