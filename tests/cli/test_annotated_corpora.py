import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import xlkaldi as xk
from xlkaldi.cli.main import app


def write_textgrid(path, tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "0 999 <exists>", str(len(tiers))]
    for name, intervals in tiers.items():
        lines += [f'"IntervalTier" "{name}" 0 999 {len(intervals)}', *(f'{a} {b} "{text}"' for a, b, text in intervals)]
    path.write_text("\n".join(lines), "utf-16")


@pytest.mark.parametrize(
    "command",
    ["port C --out O", "train C --out O", "map C", "pron C --out O", "source build C --out O", "source coverage C"],
)
@pytest.mark.parametrize(("option", "message"), [("--tier=z", "no tier 'z'"), ("--speaker=z", "no speaker 'z'")])
def test_each_command_passes_on_its_choices(tmp_path, command, option, message):
    write_textgrid(tmp_path / "a.TextGrid", {"Awa": [(0, 1, "ba")]})
    paths = {"C": str(tmp_path / "a.TextGrid"), "O": str(tmp_path / "out")}
    result = CliRunner().invoke(app, [*(paths.get(word, word) for word in command.split()), option])
    assert message in str(result.exception)


def test_a_model_is_trained_from_the_annotated_part_of_a_long_recording(toy, tmp_path, word_error_rate):
    pieces, tiers, time = [], {"gloss": [(0, 1, "a translation")]}, 0
    for number, each in enumerate(toy.corpus("train")):
        pieces.append(each.audio.read(16000))
        start, time = time, time + len(pieces[-1]) / 16000
        if number % 4:
            tiers.setdefault(f"words@{each.speaker}", []).append((start, time, " ".join(each.words)))
    soundfile.write(tmp_path / "day.wav", np.concatenate(pieces), 16000)
    write_textgrid(tmp_path / "day.TextGrid", tiers)
    corpus = xk.Corpus.read(tmp_path, tiers="words@*")
    assert corpus.speakers == toy.corpus("train").speakers
    recognizer = xk.train(corpus, toy.lexicon, dev=toy.corpus("dev"), features="mfcc")
    assert word_error_rate(recognizer, toy.corpus("test")) < 15
