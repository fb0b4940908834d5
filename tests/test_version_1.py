"""Each stored folder that the first release made opens whole, and gives that release's results."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import xlkaldi as xk
from tests.conftest import CHECKOUT
from tests.features.tiny_whisper import write_whisper
from tests.recipe.conftest import Recipe

STORED = Path(__file__).parent / "version_1"
RESULTS = json.loads((STORED / "results.json").read_text("utf-8"))
# That release let silence stand for clear speech, which shows in its confidences and its second-best sentences.
UNSTEERED = """
import runpy
from xlkaldi.decoding import decoder
decoder.PENALTY = 0
runpy.run_module("xlkaldi", run_name="__main__")
"""


@pytest.fixture
def xlkaldi(tmp_path, monkeypatch):
    """Gives the lines that a command prints, in a copy of the stored folders that is also the current folder."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    write_whisper(Path("whisper"))

    def run(command):
        words, environment = [sys.executable, "-c", UNSTEERED, *command.split()], {"PYTHONPATH": str(CHECKOUT)}
        result = subprocess.run(words, env=os.environ | environment, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


def fields(line, number=float):
    def parsed(field):
        try:
            return number(float(field))
        except ValueError:
            return field

    return [parsed(field) for field in line.split()]


@pytest.mark.parametrize("command", RESULTS)
def test_a_command_prints_what_the_release_printed(command, xlkaldi):
    # The encoder's integer arithmetic rounds differently from one processor to another.
    tolerance = {"rel": 0.02, "abs": 0.05} if "--encoder" in command else {"rel": 1e-3, "abs": 2e-3}
    expected = [fields(line, partial(pytest.approx, **tolerance)) for line in RESULTS[command]]
    assert [fields(line) for line in xlkaldi(command)] == expected


@pytest.mark.parametrize(("model", "options"), [("model-whisper", " --encoder whisper"), ("model-mfcc", "")])
def test_a_model_is_saved_whole_and_its_graph_can_be_compiled_again(model, options, xlkaldi):
    recognizer = xk.Recognizer.load(Path(model), "whisper" if options else None)
    stored = json.loads(Path(model, "summary.json").read_text("utf-8"))
    assert (recognizer.summary.wer, recognizer.summary.method) == (stored["wer"], stored["method"])
    recognizer.save(Path("saved"))
    assert Path("saved/report.html").read_bytes() == Path(model, "report.html").read_bytes()
    recognizer.edited().save(Path("compiled"))
    for copy in ("saved", "compiled"):
        assert xlkaldi(f"transcribe {copy} speech{options}") == RESULTS[f"transcribe {model} speech{options}"]


def test_a_sources_parameters_and_frames_help_to_port(xlkaldi, toy, word_error_rate):
    source = xk.Source.read(Path("source"))
    assert source.has_frames and len(source.aligned_frames()) == len(list(Path("source").glob("frames-*.npy")))
    recognizer = xk.port(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), source=source, method="pdts")
    assert word_error_rate(recognizer, toy.corpus("test")) < 15


def test_an_exp_folder_decodes_as_it_did_and_its_decode_folder_is_replaced(xlkaldi):
    expected = Path("exp/decode/hyp.txt").read_text("utf-8")
    assert len(expected.split()) > 8
    Path("exp/graph/HCLG.fst").touch()  # a graph must be newer than its model, and git keeps no dates
    os.utime("exp/decode/hyp.txt", (0, 0))
    result = Recipe(Path.cwd()).step("decode.py", "exp/graph", "data", "exp/decode")
    assert result.returncode == 0, result.stderr
    assert Path("exp/decode/hyp.txt").read_text("utf-8") == expected
    assert Path("exp/decode/hyp.txt").stat().st_mtime > 0
