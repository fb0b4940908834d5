import os
import subprocess
import sys
from pathlib import Path

import xlkaldi as xk

RECIPE = Path(__file__).parents[2] / "egs/lid/run.sh"


def test_it_tests_on_new_speakers_and_an_unknown_language(toy, toy_source_languages, tmp_path):
    work, known = tmp_path / "my work", [each.folder for each in toy_source_languages]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [RECIPE, "--work", work, "--features", "mfcc", "--unknown", toy.folder, *known]
    result = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Clips: 40, with 20 in known languages" in result.stdout
    assert sorted(each.name for each in (work / "data/train").iterdir()) == ["north", "south"]
    heard, tested = (xk.Corpus.read(work / "data" / part / "north") for part in ("train", "test"))
    assert (len(heard.speakers), len({*heard.speakers, *tested.speakers})) == (2, 3)
    assert (work / "det.svg").is_file()
