"""A CTM has the names, the times and the order of the reference that `sclite` scores it against."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from xlkaldi.cli.main import app

RATE, START = 16000, 10
SIDES = [("tape2", "A"), ("tape2", "B"), ("tape3", "A")]


@pytest.fixture
def reference(toy, tmp_path):
    """Stereo tapes with a sentence 10 s into each side, as an STM file and a Kaldi folder. Gives the STM's rows."""
    rows, tapes = [], {}
    for (tape, side), each in zip(SIDES, toy.corpus("test"), strict=False):
        samples = each.audio.read(RATE)
        tapes.setdefault(tape, np.zeros((30 * RATE, 2)))[START * RATE :, "AB".index(side)][: len(samples)] = samples
        rows.append([tape, side, f"{tape}{side}", str(START), f"{START + len(samples) / RATE:.2f}", *each.words])
    (tmp_path / "audio").mkdir()
    for tape, samples in tapes.items():
        soundfile.write(tmp_path / f"audio/{tape}.wav", samples, RATE)
    # The ids sort the other way round from the tapes.
    files = {
        "all.stm": rows,
        "data/wav.scp": [[row[2], f"audio/{row[0]}.wav"] for row in rows],
        "data/reco2file_and_channel": [[row[2], *row[:2]] for row in rows],
        "data/segments": [[f"u{9 - n}", *row[2:5]] for n, row in enumerate(rows)],
        "data/text": [[f"u{9 - n}", *row[5:]] for n, row in enumerate(rows)],
    }
    (tmp_path / "data").mkdir()
    for name, lines in files.items():
        (tmp_path / name).write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
    return rows


@pytest.fixture(params=[(command, corpus) for command in ("transcribe", "align") for corpus in ("all.stm", "data")])
def ctm(request, reference, toy_model_folder, tmp_path):
    command, corpus = request.param
    arguments = [command, str(toy_model_folder), str(tmp_path / corpus), "--format", "ctm"]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_lines_follow_the_reference(ctm, reference):
    lines = [line.split() for line in ctm.splitlines()]
    assert [(*line[:2], line[4]) for line in lines] == [(*row[:2], word) for row in reference for word in row[5:]]
    assert all(START <= float(line[2]) < 20 for line in lines)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's SCTK")
def test_sclite_finds_every_word(ctm, reference, tmp_path):
    (tmp_path / "all.ctm").write_text(ctm, "utf-8")
    command = ["sctk", "sclite", "-r", "all.stm", "stm", "-h", "all.ctm", "ctm", "-e", "utf-8", "-o", "rsum", "stdout"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    words, correct = re.search(r"Sum\s*\|\s*\d+\s+(\d+)\s*\|\s*(\d+)", result.stdout).groups()
    assert int(words) == int(correct) == sum(len(row[5:]) for row in reference)
