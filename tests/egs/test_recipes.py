"""The recipes' options and stages, with a stand-in for xlkaldi that records its calls."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EGS = Path(__file__).parents[2] / "egs"
STAND_IN = """#!/bin/bash
echo "$*" >>calls
if [ "$1" = score ]; then echo '{"wer": 12.34, "cer": 5}'; fi
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/xlkaldi").write_text(STAND_IN)
    (tmp_path / "bin/xlkaldi").chmod(0o755)
    (tmp_path / "source").mkdir()
    (tmp_path / "table/splits").mkdir(parents=True)
    for name in "utterances.tsv", "splits/train15.txt", "splits/dev.txt", "splits/test.txt":
        (tmp_path / "table" / name).touch()
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])

    def run_recipe(recipe, *arguments):
        command = [EGS / recipe / "run.sh", "--work", "my work", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True)

    return run_recipe


def commands(folder):
    return [line.split()[0] for line in (folder / "calls").read_text().splitlines()]


@pytest.mark.parametrize("recipe", ["mboshi", "common_voice"])
def test_a_source_adds_a_ported_system(run, tmp_path, recipe):
    output = run(recipe, "table", "source").stdout
    systems = [line.split()[:2] for line in output.splitlines()]
    assert systems == [["target-only", "mfcc"], ["ported", "mfcc"], ["defaults", "encoder"]]
    assert commands(tmp_path) == ["source", "train", "port", "port", *["transcribe", "score"] * 3]


def test_without_a_source_or_the_defaults_nothing_is_ported(run, tmp_path):
    assert run("mboshi", "--defaults", "no", "table").stdout == "target-only  mfcc     WER  12.3%  CER   5.0%\n"
    assert (tmp_path / "calls").read_text().splitlines()[0] == (
        f"train table/splits/train15.txt --out {tmp_path}/my work/target-only --features mfcc "
        "--lexicon table/lexicon.txt --dev table/splits/dev.txt"
    )


def test_stage_skips_the_earlier_ones(run, tmp_path):
    run("mboshi", "--stage", "3", "table", "source")
    assert commands(tmp_path) == ["port", "port", *["transcribe", "score"] * 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the folder"),
        (["nowhere"], "nowhere: there is no such file"),
        (["source"], "Give a clone"),
        (["table", "--colour", "red"], "no option --colour"),
        (["table", "--stage"], "needs a value"),
        (["table", "--stage", "x"], "number from 0 to 5"),
        (["table", "--train", "train90"], "train90.txt is missing"),
        (["table", "--work", "table"], "no recipe made"),
    ],
)
def test_a_mistake_stops_the_recipe_before_any_work(run, tmp_path, arguments, message):
    result = run("mboshi", *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "calls").exists()
