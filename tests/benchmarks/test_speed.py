import inspect
import os
import re
import sys

import pytest

from benchmarks.processes import OverCapError, run_logged
from benchmarks.speed import calls
from benchmarks.speed.baseline import final_wer, part_of
from benchmarks.speed.bench import Result
from benchmarks.speed.decoding import narrowest
from benchmarks.speed.features import FEATURES
from benchmarks.speed.inputs import TEXTS, Inputs
from benchmarks.speed.interfaces import ways
from local.table_form import write_lines
from xlkaldi.runtime.errors import InputError

STAGE_SECONDS = {
    **dict.fromkeys(["lang", "mfcc-train", "mfcc-dev", "mfcc-test", "graph-sat"], 1),
    **dict.fromkeys(["mono", "ali-mono", "tri", "ali-tri", "lda", "ali-lda", "sat"], 2),
    **dict.fromkeys(["decode-sat-dev", "decode-sat-test"], 10),
    **dict.fromkeys(["graph-tri", "decode-tri-dev", "decode-tri-test"], 100),
}
TIMES = "".join(f"TIME train {stage} wall={seconds}.000 cpu={seconds}+1\n" for stage, seconds in STAGE_SECONDS.items())
RATES = "WER train tri dev=1.5 test=2.5 at 9 0\nWER train sat dev=3.5 test=4.5 at 9 0\n"


@pytest.mark.parametrize(("part", "wall", "cpu"), [("whole", 39, 53), ("training", 28, 40), ("models", 14, 21)])
def test_the_baselines_sums_leave_out_the_triphone_decodes(part, wall, cpu):
    assert part_of(Result(999), TIMES + RATES, part) == Result(wall, cpu_seconds=cpu)


def test_a_baseline_that_did_not_finish_is_refused(tmp_path):
    assert final_wer(TIMES + RATES, tmp_path) == 4.5
    with pytest.raises(InputError, match="no WER"):
        final_wer(TIMES, tmp_path)


def test_a_stopped_peer_gives_a_lower_bound():
    ours, stopped = Result(10, cpu_seconds=20), Result(90, over=True)
    assert Result(35, cpu_seconds=50).times(ours) == "3.50"
    assert (stopped.cells()[0], stopped.times(ours), stopped.times(ours, cpu=True)) == ("over 90 s", "over 9.00", "")
    assert ours.times(stopped) == ""


def test_the_sweep_finds_planted_limits():
    assert narrowest(lambda beams: 50 + (beams.beam < 9) + (beams.max_active < 500)) == (9, 500)


def test_the_cap_stops_a_commands_children_too(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(OverCapError):
        run_logged(["bash", "-c", f"sleep 600 >{pipe} & wait"], tmp_path / "out.txt", cap=0.5)
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # the end comes only once the writer is dead
    os.close(reader)


def test_peak_memory_is_the_commands_own(tmp_path):
    held = b"x" * 200_000_000
    cost = run_logged([sys.executable, "-c", "b'x' * 60_000_000"], tmp_path / "out.txt")
    assert 60_000_000 < cost.peak_bytes < len(held) / 2


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_the_table_names_only_inputs_and_calls_that_exist(feature):
    names = set(re.findall(r"\{(\w+)\}", str(list(ways(feature).values()))))
    assert names <= {"out", *dir(Inputs)}
    call, *arguments = feature.python.split()
    inspect.signature(getattr(calls, call)).bind(*arguments)


def test_a_feature_is_timed_at_both_sizes_beside_its_peer_and_only_once(run_benchmark, corpora, toy):
    write_lines(corpora / TEXTS / "toy.txt", map(" ".join, toy.corpus().sentences * 3))
    options = ["--jobs", "score", "--minutes", 0.001]
    first, rows = run_benchmark("speed", *options)
    assert first.returncode == 0, first.stderr
    assert "35 and 350 words" in first.stdout
    assert [row[0] for row in rows] == ["command line", "Python", "compute-wer"]
    assert all(float(row[column]) > 0 for row in rows for column in (3, 7, 9))  # both peaks, and the growth
    second, _ = run_benchmark("speed", *options)
    assert (second.stdout, second.stderr) == (first.stdout, "")
