from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks.g2p import measure
from xlkaldi.cli.g2p import app
from xlkaldi.g2p import G2P
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def train_and_apply(lexicon, words, training=(), applying=()):
        Path("lexicon.txt").write_bytes(lexicon.encode())
        Path("words.txt").write_bytes(words.encode())
        train = ["train", "lexicon.txt", "--out", "g2p", "--method", "joint-sequence", *training]
        CliRunner().invoke(app, train, catch_exceptions=False)
        return CliRunner().invoke(app, ["apply", "g2p", "words.txt", *applying], catch_exceptions=False).stdout

    return train_and_apply


@pytest.mark.parametrize(
    ("alphabet", "separator", "spellings"),
    [
        ("ipa", " ", ["t͡s", "g", "ˈa", "iː"]),
        ("ipa", " ", ["tʃ", "m", "a\u0301", "ì"]),
        ("ipa", " ", ["t'", "m", "a ˧˥", "i ˨˩"]),
        ("ipa", "", ["t͡ʃ", "g", "a\u0303", "i:"]),
        ("arpabet", " ", ["CH", "M", "AA1", "IY0"]),
        ("xsampa", " ", ["tS", "N", "@", "i:"]),
        ("opaque", " ", ["p1", "p2", "v1", "v2"]),
    ],
)
def test_phones_are_printed_as_the_lexicon_wrote_them(run, alphabet, separator, spellings):
    def lines(*words):
        return "".join(f"{word}\t{separator.join(spellings['cmai'.index(c)] for c in word)}\n" for word in words)

    held_out = lines("mica", "cacima")
    training = lines("cama", "mimi", "cici", "maci", "cami", "mama", "ca", "mi")
    assert run(training, held_out, ["--alphabet", alphabet]) == held_out
    Path("held.txt").write_text(held_out, "utf-8")
    canonical = Lexicon.read("held.txt", alphabet=alphabet)["mica"][0].phones
    assert G2P.load("g2p").guess(["mica"])[0][0].phones == canonical


def test_headwords_may_have_spaces(run, caplog):
    assert run("ba ma\tb a m a\nma ba\tm a b a\n", "\ufeffba ba \r\n\r\n") == "ba ba\tb a b a\n"
    assert not caplog.text


def test_kaldis_special_words_and_variant_numbers_are_not_spelling(run):
    printed = run("<unk> spn\n!SIL sil\nba b a\nba(2) b a\n", "bu2\n", applying=["--flags"])
    assert printed.endswith("\tu 2\n") and set(printed.split("\t")[1].split()) <= {"a", "b"}


def test_scores_and_flags(run, caplog):
    printed = run("ab a p\nba b a\n", "Ba\nab\n", applying=["--nbest", "2", "--flags"])
    rows = [line.split("\t") for line in printed.splitlines()]
    expected = [("Ba", "b a", "B"), ("Ba", "p a", "B"), ("ab", "a p", ""), ("ab", "a b", "")]
    assert [(word, phones, flag) for word, phones, _, flag in rows] == expected
    assert float(rows[0][2]) + float(rows[1][2]) == pytest.approx(1, abs=1e-3)
    assert "Ba (B)" in caplog.text


@pytest.mark.parametrize(
    ("lexicon", "words", "options", "message"),
    [
        ("", "a", [], "no words"),
        ("word,gloss\nabhi,black\n", "a", [], "lexicon.txt:2: .* no column"),
        ("b a\tba\na b\tab\n", "a", [], "start with phones"),
        ("ba b a", "\n", [], "no words"),
        ("ba b a", "a\n" + "a" * 300, [], "words.txt:2"),
        ("ba b a", "a", ["--nbest", "0"], "1 to 100"),
    ],
)
def test_bad_input_is_refused(run, lexicon, words, options, message):
    with pytest.raises(InputError, match=message):
        run(lexicon, words, applying=options)


def test_the_benchmark_compares_raw_strings(tmp_path):
    (tmp_path / "train").write_text("ca\tt͡s a\nac\ta t͡s\n", "utf-8")
    (tmp_path / "dev").write_text("aca\ta t͡s a\ncac\tts a ts\n", "utf-8")
    assert measure(tmp_path / "train", tmp_path / "dev", "trees", 0).word_error == 50


def test_an_odd_line_teaches_nothing(run, caplog):
    assert run("ba\tb a\nab\ta b\nbab\t0.0\tp o p\naa\t\u0303\n", "bab\n") == "bab\tb a b\n"
    assert "lexicon.txt:3: left out" in caplog.text and "lexicon.txt:4: left out" in caplog.text
