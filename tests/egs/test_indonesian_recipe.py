"""The text stages for real, on a made-up language; the speech stages with a stand-in for xlkaldi."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

RECIPE = Path(__file__).parents[2] / "egs/indonesian/run.sh"
STAND_IN = """#!/bin/bash
echo "$*" >>calls
if [ "$1" = transcribe ]; then [[ $2 == *with-text ]] && echo "a kamar bersih" || echo "a kamar"; fi
"""


def run(folder, *arguments):
    path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [RECIPE, "--work", "my work", *arguments]
    return subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True)


def test_the_mix_beats_models_that_each_know_half_of_the_domain(tmp_path):
    chance = random.Random(0)
    rooms, food = ["Kamar", "bersih", "lantai", "2"], ["Nasi", "enak", "murah", "pedas"]
    (tmp_path / "texts").mkdir()
    for name, topics in {"hotels-train": [rooms], "reviews": [food], "hotels-dev": [rooms, food]}.items():
        lines = [" ".join(chance.choices(chance.choice(topics), k=6)) + ".\n" for _ in range(80)]
        (tmp_path / f"texts/{name}.txt").write_text("".join(lines))
    result = run(tmp_path, "texts")
    assert result.returncode == 0, result.stderr
    perplexities = {name: float(ppl) for name, ppl in re.findall(r"3gram/(\S+).arpa +ppl= (\S+)", result.stdout)}
    assert perplexities["mix"] < 0.8 * min(perplexities["hotels-train"], perplexities["reviews"])
    missed = {name: float(rate) for name, rate in re.findall(r"^(hotels alone|EM) +(\S+)", result.stdout, re.M)}
    assert missed["EM"] == 0
    assert 30 < missed["hotels alone"] < 70
    assert "dua" in (tmp_path / "my work/vocabulary.txt").read_text().split()
    assert ElementTree.parse(tmp_path / "my work/oov.svg").getroot().tag.endswith("svg")


def test_the_source_lacks_indonesian_and_only_one_port_has_the_texts(tmp_path):
    files = {
        "bin/xlkaldi": STAND_IN,
        "my work/.recipe": "",
        "my work/text/report.txt": "",
        "my work/text/train/news.txt": "",
        "my work/id/utterances.tsv": "id\taudio\ttext\na\ta.wav\tkamar bersih\n",
        "my work/id/splits/test.txt": "a\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "bin/xlkaldi").chmod(0o755)
    for name in "speech", "id", "es":
        (tmp_path / name).mkdir()
    result = run(tmp_path, "--stage", "4", ".", "speech", "es", "id", "./speech/")
    assert re.findall(r"(\S+) +WER +(\S+)%", result.stdout) == [("transcripts", "50.0"), ("with-text", "0.0")]
    source, plain, _, with_text, _ = (tmp_path / "calls").read_text().splitlines()
    assert source.startswith("source build es --out")
    assert "--source" in plain and "--text" not in plain
    assert "--source" in with_text and with_text.endswith("train/news.txt")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the folder"),
        (["."], "needs hotels-train.txt"),
        ([".", "."], "other languages"),
        ([".", "--words", "0"], "whole numbers"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, message):
    result = run(tmp_path, *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
