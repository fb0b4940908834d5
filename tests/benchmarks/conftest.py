import shutil
import subprocess
import sys

import pytest

from tests.conftest import CHECKOUT
from xlkaldi import lm


@pytest.fixture
def corpora(toy, tmp_path):
    """Holds `target`, which also has a split `few` of four utterances."""
    folder = shutil.copytree(toy.folder, tmp_path / "corpora/target")
    lm.train(toy.corpus("train").sentences, 2, list(toy.lexicon)).write(folder / "bigram.arpa")
    (folder / "splits/few.txt").write_text("\n".join(each.id for each in toy.corpus("train").utterances[:4]))
    return folder.parent


@pytest.fixture
def run_benchmark(corpora, tmp_path):
    def run(name, *arguments):
        arguments = ["--corpora", corpora, "--work", tmp_path / "work", *arguments]
        command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]
        result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, encoding="utf-8")
        lines = [line for line in result.stdout.splitlines() if line.startswith("|")]
        return result, [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]

    return run
