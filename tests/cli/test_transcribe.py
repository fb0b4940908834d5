import json
import shutil
from pathlib import Path

import pytest
import soundfile
from typer.testing import CliRunner

from xlkaldi.cli.main import app
from xlkaldi.runtime.errors import XlkaldiError


@pytest.fixture
def run(toy, toy_model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day, each in zip(("day1", "day2"), toy.corpus("test"), strict=False):
        (tmp_path / day).mkdir()
        shutil.copy(each.audio.path, tmp_path / day / "ZOOM.wav")

    def run(command):
        name, *arguments = command.split()
        return CliRunner().invoke(app, [name, str(toy_model_folder), *arguments], catch_exceptions=False).stdout

    return run


def test_outputs_mirror_the_folders_past_bad_inputs(run, tmp_path):
    printed = dict(line.split(" ", 1) for line in run("transcribe day1/ZOOM.wav day2").splitlines())
    for number in range(3):
        (tmp_path / f"day2/broken{number}.wav").write_text("not audio")
    (tmp_path / "day2/latin.wav").touch()
    (tmp_path / "day2/latin.txt").write_bytes(b"caf\xe9")
    with pytest.raises(XlkaldiError, match=r"2 of the input files .* 3 of 5 utterances"):
        run("transcribe day1 nowhere day2 --format text --out out")
    written = {path.relative_to("out").as_posix(): path.read_text("utf-8") for path in Path("out").rglob("*.txt")}
    assert {name: text.split() for name, text in written.items()} == {
        f"{name}.auto.txt": text.split() for name, text in printed.items()
    }
    assert sorted(printed) == ["day1/ZOOM", "day2/ZOOM"]


def test_another_recording_of_the_same_name_replaces_nothing(run, tmp_path):
    run("transcribe day1 --format srt --out out")
    first = (tmp_path / "out/ZOOM.srt").read_bytes()
    with pytest.raises(XlkaldiError, match="1 of the outputs"):
        run("transcribe day2 --format srt --out out")
    assert (tmp_path / "out/ZOOM.srt").read_bytes() == first


def test_segments_get_the_times_of_their_recording(run, tmp_path):
    samples, rate = soundfile.read(tmp_path / "day1/ZOOM.wav")
    soundfile.write(tmp_path / "long.wav", [0.0] * 5 * rate + list(samples), rate)
    (tmp_path / "table.tsv").write_text(f"audio\tstart\tend\nlong.wav\t5\t{5 + len(samples) / rate}\n")
    alone, within = (json.loads(run(f"transcribe {name} --format json"))["lines"] for name in ("day1", "table.tsv"))
    starts = [[word["start"] for line in lines for word in line["words"]] for lines in (alone, within)]
    assert all(0 <= word["confidence"] <= 1 for line in within for word in line["words"])
    assert starts[0] and starts[1] == pytest.approx([start + 5 for start in starts[0]], abs=0.05)


def test_a_folder_is_transcribed_whole_beside_its_annotations(run):
    printed = run("transcribe day1")
    run("transcribe day1 --format elan --out day1")
    assert run("transcribe day1") == printed


def test_align_writes_word_and_phone_tiers(run, toy, tmp_path):
    words = toy.corpus("test").utterances[0].words
    (tmp_path / "day1/ZOOM.txt").write_text(" ".join(words), "utf-8")
    run("align day1 --format textgrid --out out")
    _, *tiers = (tmp_path / "out/ZOOM.TextGrid").read_text("utf-8").split("name = ")
    found = {tier.split()[0]: [row.split('"')[1] for row in tier.splitlines() if "text =" in row] for tier in tiers}
    assert tuple(filter(None, found['"xlkaldi-words"'])) == words
    phones = [line.split()[4] for line in run("align day1 --format phone-ctm").splitlines()]
    assert list(filter(None, found['"xlkaldi-phones"'])) == phones


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("day1 day2 --format srt", "Give a folder with --out"),
        ("day1 --out day1/ZOOM.wav/x", "not a folder"),
        ("day1 --nbest 2 --format json", "can only be printed"),
        ("day1 --add-to day1/ZOOM.wav --out out", "only to ELAN and Praat"),
        ("day1 --add-to day1 --format elan", "needs a folder"),
    ],
)
def test_options_that_do_not_fit(run, arguments, message):
    with pytest.raises(XlkaldiError, match=message):
        run(f"transcribe {arguments}")
