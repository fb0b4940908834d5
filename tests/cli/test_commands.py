import shutil
import signal
import subprocess
import sys

import pytest

import xlkaldi as xk
from xlkaldi.decoding.recognizer import MODEL_FOLDER

ODD = 'l\'été $HOME "x"'


def test_source_port_and_transcribe_with_odd_names(toy, toy_source_languages, run_xlkaldi, tmp_path):
    (recordings := tmp_path / ODD).mkdir()
    shutil.copy(toy.folder / "lexicon.txt", tmp_path / f"{ODD}.txt")
    for each in toy.corpus("test"):
        shutil.copy(each.audio.path, recordings / f"{ODD} {each.id}.wav")
        (recordings / f"{ODD} {each.id}.txt").write_text(" ".join(each.words), "utf-8")
    source, model, mfcc = f"source {ODD}", f"model {ODD}", ("--features", "mfcc")
    for arguments in (
        ("source", "build", toy_source_languages[0].folder, "--out", source, *mfcc),
        ("port", ODD, "--lexicon", f"{ODD}.txt", "--source", source, "--out", model, "--method", "sce", *mfcc),
        ("transcribe", model, ODD),
    ):
        result = run_xlkaldi(*arguments, cwd=tmp_path)
        assert result.returncode == 0 and result.stdout, result.stderr
    heard = {key: words for key, *words in map(str.split, result.stdout.splitlines())}
    said = {f"{ODD} {each.id}".replace(" ", "%20"): each.words for each in toy.corpus("test")}
    assert heard.keys() == said.keys()
    assert xk.score(said, heard).wer < 15


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nowhere --out model", "nowhere: cannot be opened"),
        ("train toy --lexicon nowhere --out model", "there is no lexicon"),
        ("train toy --lm mine/thesis --out model", "thesis"),
        ("train toy --out mine", "not an xlkaldi model"),
        ("train toy --out /", "Choose another output folder"),
        ("port toy --source mine --out model", "not an xlkaldi source"),
        ("transcribe mine toy", "not an xlkaldi model"),
    ],
)
def test_a_mistake_gets_one_line_and_no_work(toy, run_xlkaldi, tmp_path, empty_cache, command, message):
    (tmp_path / "toy").symlink_to(toy.folder)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis").write_text("years of work")
    result = run_xlkaldi(*command.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1 and message in result.stderr
    assert not (tmp_path / "model").exists() and not (empty_cache / "features").exists()


def test_transcribe_goes_past_a_broken_file_and_then_fails(toy, toy_model_folder, run_xlkaldi, tmp_path):
    (tmp_path / "broken.wav").write_text("not audio")
    good = toy.corpus().utterances[0]
    result = run_xlkaldi("transcribe", toy_model_folder, tmp_path / "broken.wav", good.audio.path)
    assert result.returncode == 1 and [line.split()[0] for line in result.stdout.splitlines()] == [good.id]
    assert "broken.wav" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_the_earlier_model(toy, toy_model_folder, tmp_path, empty_cache, contents, signal_number):
    out = shutil.copytree(toy_model_folder, tmp_path / "model")
    command = [sys.executable, "-m", "xlkaldi", "train", toy.folder, "--features", "mfcc", "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Training") for line in process.stderr)
        process.send_signal(signal_number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    if signal_number == signal.SIGKILL:  # it can't remove the empty file that it had locked, so the next run does
        MODEL_FOLDER.check_writable(out)
    assert list(tmp_path.iterdir()) == [out] and contents(out) == contents(toy_model_folder)
    assert signal_number == signal.SIGKILL or not any((empty_cache / "scratch").iterdir())
