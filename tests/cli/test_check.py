import numpy as np
import pytest
import soundfile

import xlkaldi as xk


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 8000 * 30), 8000)
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 8000)
    (tmp_path / "lexicon.txt").write_text("ba b a\nma m a\nzu z u\n")
    return tmp_path


def lines_of(problems):
    return sorted(int(each.place.rpartition(":")[2]) for each in problems)


def test_all_problems_are_listed_at_once(folder, run_xlkaldi):
    rows = [
        "id,audio,start,end,text",
        "good,a.wav,0,12,ba ma",
        "time,a.wav,soon,1,ba",
        "cells,a.wav,0,1,ba,ma",
        "good,a.wav,1,2,ba",
        "gone,gone.wav,0,1,ba",
        "late,a.wav,50,51,ba",
        "more,a.wav,0,1,ba,ma",
        "empty,a.wav,0,1,",
        "fast,a.wav,0,0.1,ba ma ba ma",
        "silent,silent.wav,0,1,ba",
        "new,a.wav,12,13,ko",
        "numeral,a.wav,13,14,12",
    ]
    (folder / "utterances.csv").write_text("\n".join(rows))
    findings = xk.check_corpus(folder, folder / "lexicon.txt")
    assert (lines_of(findings.errors), lines_of(findings.warnings)) == ([3, 4, 5, 6, 7, 8], [9, 10, 11, 12, 13])
    result = run_xlkaldi("check", folder)
    assert (result.returncode, result.stdout, result.stderr) == (
        1,
        f"{findings}\n".replace("`channel`", "--channel"),
        "",
    )


def test_the_summary(folder, run_xlkaldi):
    stm = f"a 1 Awa 0 12 Ba, ba! {'ma ' * 10}\na 1 Bo 12 30 ko ko [noise] -ba\n"
    (folder / "a.stm").write_text(stm)
    findings = xk.check_corpus(folder / "a.stm", folder / "lexicon.txt")
    assert (findings.minutes, findings.speaker_seconds) == (0.5, {"Awa": 12, "Bo": 18})
    assert (findings.missing_words, findings.rare_phones) == ({"ko": 2}, {"u": 0, "z": 0, "b": 3})
    assert (findings.removed, findings.merged) == ({",": 1, "!": 1, "-": 1}, {"ba": ["-ba", "Ba", "ba"]})
    result = run_xlkaldi("check", folder / "a.stm", "--speaker", "Awa", "--lexicon", "none")
    assert result.returncode == 0
    assert "0.2 minutes" in result.stdout


def test_a_faulty_file_hides_neither_the_next_nor_the_lexicon(folder):
    (folder / "a.eaf").write_text("<ANNOTATION_DOCUMENT>")
    (folder / "b.TextGrid").write_text("")
    (folder / "c.stm").write_text("a 1 Awa 0 12 ba\nshort\ngone 1 Awa 0 1 ba\ngone 1 Awa 1 2 ba\n")
    findings = xk.check_corpus(folder, folder / "absent.txt")
    places = [each.place.removeprefix(f"{folder}/") for each in findings.errors]
    assert places == ["a.eaf:1", "b.TextGrid:1", "c.stm:2", "absent.txt", "c.stm:3"]
    assert "(2 utterances)" in findings.errors[-1].problem


def test_each_faulty_line_of_kaldi_data_is_told_once(folder):
    (folder / "wav.scp").write_text("a a.wav\nb cat a.wav |\n")
    (folder / "segments").write_text("u a 0 12\nv b 0 1\nw a 1\nx a 3 2\n")
    (folder / "text").write_text("u ba\nu ma\n")
    places = [each.place.removeprefix(f"{folder}/") for each in xk.check_corpus(folder).errors]
    assert places == ["text:2", "wav.scp:2", "segments:3", "segments:4"]


def test_too_little_speech_is_an_error(folder):
    (folder / "a.stm").write_text("a 1 Awa 0 2 ba\n")
    assert [each.problem for each in xk.check_corpus(folder).errors] == ["there are only 2.0 s of transcribed speech"]


def test_what_was_read_of_a_lexicon_and_a_word_list_is_shown(folder, run_xlkaldi):
    (folder / "a.stm").write_text("a 1 Awa 0 12 ba ma\n")
    (folder / "odd.txt").write_text("ba\tb a\nba\t7.5\tb e\nma\tm a\n")
    (folder / "list.csv").write_text("Embosi;Gloss\nabhi;black\n-mu;my\n")
    result = run_xlkaldi("check", folder / "a.stm", "--lexicon", folder / "odd.txt", "--words", folder / "list.csv")
    assert result.returncode == 0
    assert "odd.txt:2: left out this line" in result.stdout and "left out '-mu'" in result.stdout
    assert "2 words: ba (b a), ma (m a)\nlisted words:  1: abhi\n" in result.stdout
