import os
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest


@pytest.fixture
def run(tmp_path):
    def run_recipe(*arguments):
        command = [Path(__file__).parents[2] / "egs/thesis/run.sh", "--work", tmp_path / "my work", *arguments]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, encoding="utf-8")

    return run_recipe


def test_the_comparison_runs_resumes_and_refuses_other_inputs(run, toy, toy_source_languages, tmp_path):
    north, south = (each.folder for each in toy_source_languages)
    arguments = ["--methods", "target-only,sce", "--minutes", "0,1,5", toy.folder, "--from", toy.folder, north]
    first = run(*arguments)
    assert first.returncode == 0, first.stderr
    assert "PLP features in the wide band, with seed 0. Source: north." in first.stdout
    rows = [line.split(" | ") for line in first.stdout.partition("## target")[2].splitlines()[6:]]
    assert [row[:2] for row in rows] == [["| 0", "`sce`"], ["| 1", "`target-only`"], ["| 1", "`sce`"]]
    assert all(float(row[2].split()[0]) < 30 for row in rows[1:])
    assert len(parse(tmp_path / "my work/dev.svg").findall("{*}g")) == 2

    second = run("--stage", "1", *arguments)
    assert second.stdout == first.stdout == (tmp_path / "my work/dev.md").read_text("utf-8")
    assert "Wrote" in first.stderr and "Wrote" not in second.stderr
    assert "made with other inputs (source, languages)" in run(*arguments, south).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the target"),
        (["."], "after --from"),
        (["--train", "train5"], "no option --train"),
        (["--part", "train"], "dev or test"),
        ([".", "--from", ".", "--methods", "magic"], "no method called 'magic'"),
    ],
)
def test_a_mistake_stops_the_recipe(run, arguments, message):
    result = run(*arguments)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert message in result.stderr
