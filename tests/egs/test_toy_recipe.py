import json
import os
import subprocess
import sys
from pathlib import Path


def test_the_toy_recipe_builds_two_working_recognisers(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    recipe = Path(__file__).parents[2] / "egs/toy/run.sh"
    subprocess.run([recipe, "--work", tmp_path], env={**os.environ, "PATH": path}, check=True)
    for system in "target-only", "ported":
        assert json.loads((tmp_path / f"{system}.json").read_text())["wer"] < 20
