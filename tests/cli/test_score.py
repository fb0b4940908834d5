import json

import pytest
import typer
from typer.testing import CliRunner

from xlkaldi.cli.score import score
from xlkaldi.runtime.errors import InputError

TABLE = "id\tspeaker\taudio\ttext\nday 1\tann\t1.wav\tThe café, closed.\nu2\tbo\t2.wav\t“Come back!”\n"
LINES = "day%201 The café, closed.\nu2 “Come back!”\n"
HEARD = "day%201 the café clothes\nu2 come back\n"
REFERENCES = {
    "ref.txt": {"ref.txt": LINES},
    "text": {"text": "\ufeff" + LINES.replace("\n", "\r\n\r\n").replace("u2 ", "u2\t").replace("é", "e\u0301")},
    "lines.tsv": {"lines.tsv": LINES.replace("1 ", "1\t").replace("2 ", "2\t")},
    "table.txt": {"table.txt": TABLE},
    "table.csv": {"table.csv": TABLE.replace("\t", ";")},
    "corpus": {"corpus/utterances.tsv": TABLE},
    "splits/test.txt": {"utterances.tsv": TABLE + "u3\tbo\t3.wav\tmore\n", "splits/test.txt": "day 1\nu2\n"},
    "audio": {
        "audio/day 1.wav": "",
        "audio/day 1.txt": "The café, closed.",
        "audio/u2.wav": "",
        "audio/u2.lab": "Come back",
    },
    "data": {"data/text": LINES, "data/wav.scp": "day%201 touch ran |\nu2 2.wav\n"},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(score)

    def run(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        return json.loads(output) if "--json" in arguments else output

    return run


@pytest.mark.parametrize("reference", REFERENCES)
def test_every_form_of_reference(run, tmp_path, reference):
    result = run({**REFERENCES[reference], "hyp": HEARD}, reference, "hyp", "--json")
    assert (result["wer"], result["words"], result["substitutions"], result["missing"]) == (20, 5, 1, [])
    assert result["cer"] == pytest.approx(100 * 3 / 21)
    assert not (tmp_path / "ran").exists()


def test_speakers_are_listed_only_where_the_corpus_has_them(run):
    lines = run({"ref.tsv": TABLE, "hyp": HEARD}, "ref.tsv", "hyp").splitlines()
    assert lines[0].startswith("WER 20.00%")
    assert [line.split() for line in lines[-2:]] == [["33.33", "23.08", "3", "ann"], ["0.00", "0.00", "2", "bo"]]
    assert run(REFERENCES["audio"], "audio", "hyp", "--json")["by_speaker"] == {}


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors"),
    [
        ("Ka:, 'ama taH!", "ka: 'ama taH", 0),
        ("ka: ka taH tah", "ka ka: tah taH", 3),
        ("ka: ma:", "ka ma:", 1),
        ("she said: where?", "she said where", 0),
        ("don’t stop", "DON'T STOP", 0),
        ("well - yes", "well yes", 0),
    ],
)
def test_marks_count_only_as_the_recognisers_letters(run, reference, hypothesis, errors):
    assert run({"ref": f"u {reference}", "hyp": f"u {hypothesis}"}, "ref", "hyp", "--json")["errors"] == errors


def test_a_missing_line_is_reported_and_an_empty_one_is_not(run):
    result = run({"ref": LINES, "hyp": "u2\n"}, "ref", "hyp", "--json")
    assert (result["deletions"], result["missing"]) == (5, ["day%201"])


def test_audio_without_a_transcript_is_left_out(run, caplog):
    files = {**REFERENCES["audio"], "audio/u3.wav": "", "hyp": HEARD + "u3 some words\n"}
    assert run(files, "audio", "hyp", "--json")["wer"] == 20
    assert "u3.wav: has no transcript" in caplog.text


def test_the_encoding_is_the_references_alone(run):
    assert run({"ref": LINES.encode("cp1252"), "hyp": HEARD}, "ref", "hyp", "--json", "--encoding=cp1252")["wer"] == 20


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        (LINES, HEARD + "u9 a\n", "hyp:3: the id 'u9' is not in ref.txt"),
        (LINES, HEARD + "u2 a\n", "hyp:3: the id 'u2' is also at hyp:2"),
        (TABLE.replace("u2", "day%201"), HEARD, "ref.txt:3: the id 'day%201' is also at ref.txt:2"),
        ("u1\nu2 ...\n", HEARD, "ref.txt: the reference has no words"),
        ("id\ttext\nu2\tcome back\n", "u2 come back", "ref.txt:1: .*'audio' column"),
        (LINES.encode("cp1252"), HEARD, "ref.txt:1: .*encoding"),
        (LINES, HEARD.encode("cp1252"), "hyp:1: .*Save it as UTF-8"),
    ],
)
def test_bad_input(run, reference, hypothesis, message):
    with pytest.raises(InputError, match=message):
        run({"ref.txt": reference, "hyp": hypothesis}, "ref.txt", "hyp")


def test_phones_categories_confusions_and_alignments(run):
    files = {
        "ref.tsv": TABLE,
        "hyp": HEARD,
        "lex": "the ð ə\ncafé k a f e\nclosed k l o z d\nclothes k l o ð z\ncome k a m\nback b a k\n",
        "kinds": "ann read old\nu2 read\n",
    }
    command = ("ref.tsv", "hyp", "--lexicon=lex", "--categories=kinds", "--confusions=5", "--alignments")
    result = run(files, *command, "--json")
    assert (result["phones"], result["phone_errors"], result["per_by_speaker"]["bo"]) == (17, 2, 0)
    assert result["per_by_category"] == pytest.approx({"old": 200 / 11, "read": 200 / 17})
    assert {name: each["wer"] for name, each in result["by_category"].items()} == {"old": 100 / 3, "read": 20}
    assert result["confusions"] == [{"reference": "closed", "hypothesis": "clothes", "count": 1}]
    assert result["alignments"]["u2"] == [["come", "come"], ["back", "back"]]
    assert all(part in run({}, *command) for part in ("PER 11.76%", "3  old", "1  closed -> clothes", "hyp come back"))
    with pytest.raises(InputError, match="kinds: no line is about"):
        run({"kinds": "cy read"}, *command)


def test_a_word_that_the_lexicon_lacks_is_guessed(run, caplog):
    result = run({"ref": "u mata", "hyp": "u mama", "lex": "mata m a t a"}, "ref", "hyp", "--lexicon=lex", "--json")
    assert result["per"] == 25 and "guessed: mama" in caplog.text


def test_two_systems(run):
    files = {name: "".join(f"u{n} a {word}\n" for n in range(6)) for name, word in (("ref", "b"), ("bad", "c"))}
    result = run(files, "ref", "ref", "--against=bad", "--json")["against"]
    assert result == {"wer": 50, "difference": -50, "interval": [-50, -50], "p_value": pytest.approx(2 / 2**6)}
    assert "The other system is better" in run({}, "ref", "bad", "--against=ref")
    assert "could be chance" in run({}, "ref", "bad", "--against=bad")


def test_one_speaker_is_scored_from_the_lines_of_all(run):
    files = {"table.tsv": TABLE, "ref.txt": LINES, "hyp": HEARD}
    for speaker, expected in (("ann", (3, 1)), ("B*", (2, 0))):
        result = run(files, "table.tsv", "hyp", "--speaker", speaker, "--json")
        assert (result["words"], result["errors"], result["missing"]) == (*expected, [])
    with pytest.raises(InputError, match="no speaker 'cy'"):
        run({}, "table.tsv", "hyp", "--speaker", "cy")
    with pytest.raises(InputError, match="name no speakers"):
        run({}, "ref.txt", "hyp", "--speaker", "ann")


@pytest.mark.parametrize(
    "categories",
    [
        "day%201 story\nbo talk\n",
        "day%201\tstory\nbo talk\n",
        "day 1\tstory\t\nbo\ttalk\n",
        '\ufeffGenres\r\n\r\n"id","genre"\r\n"day 1","story"\r\n"bo","talk"',
        "genre;who\nstory;ann\ntalk;u2\n;bo\n",
    ],
)
def test_categories_as_lines_or_as_a_spreadsheet_saves_them(run, categories):
    result = run({"t.tsv": TABLE, "hyp": HEARD, "c": categories}, "t.tsv", "hyp", "--categories", "c", "--json")
    assert {name: each["words"] for name, each in result["by_category"].items()} == {"story": 3, "talk": 2}
