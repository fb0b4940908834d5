"""The manual's examples run, page by page, in a folder that has the files they name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xlkaldi as xk

CHECKOUT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The other pages' examples install software, download models or need a Kaldi checkout; the slow tests do those jobs.
PAGES = [
    "docs/methods.md",
    "README.md",
    "docs/guide.md",
    "docs/graphs.md",
    "docs/maps.md",
    "docs/pronunciations.md",
    "docs/sources.md",
    "docs/scoring.md",
    "docs/transcribing.md",
    "docs/inputs.md",
    "docs/lexicons.md",
    "docs/adaptation.md",
    "docs/language-models.md",
    "docs/g2p.md",
]


@pytest.fixture
def folder(toy, toy_source_languages, toy_model_folder, tmp_path):
    north, south = (language.folder for language in toy_source_languages)
    copies = {"recordings": toy.folder, "corpus": toy.folder, "mboshi": toy.folder, "wolof": north, "swahili": south}
    for name, original in (copies | {"model": toy_model_folder}).items():
        shutil.copytree(original, tmp_path / name)
    (tmp_path / "corpora").symlink_to(tmp_path)
    shutil.copy(toy.folder / "splits/train.txt", tmp_path / "mboshi/splits/train5.txt")
    shutil.copy(toy.folder / "lexicon.txt", tmp_path)
    shutil.copy(toy.corpus("test").utterances[0].audio.path, tmp_path / "interview.wav")
    xk.lm.train(toy.corpus("train").sentences, vocabulary=toy.lexicon).write(tmp_path / "words.arpa")
    (tmp_path / "stories.txt").write_text("\n".join(map(" ".join, toy.corpus("test").sentences)), "utf-8")
    for name, split in (("news.txt", "train"), ("dev.txt", "dev")):
        (tmp_path / name).write_text("\n".join(map(" ".join, toy.corpus(split).sentences)), "utf-8")
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, folder):
    blocks = BLOCK.findall((CHECKOUT / page).read_text("utf-8"))
    examples = [(kind, code) for kind, code in blocks if kind == "python" or code.startswith("xlkaldi")]
    assert examples
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, code in examples:
        command = [sys.executable, "-c", code] if kind == "python" else ["bash", "-ec", code]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, code + result.stderr


def test_links_lead_to_pages():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for target in re.findall(r"]\(([\w./-]+\.md)", page.read_text("utf-8")):
            assert (page.parent / target).is_file(), f"{page.name} links to {target}"
