import shutil

import pytest
from typer.testing import CliRunner

import xlkaldi as xk
from xlkaldi.cli.main import app


@pytest.fixture
def run(toy_model_folder, tmp_path, monkeypatch):
    """Runs a command in a folder that has `model`, and gives its output."""
    shutil.copytree(toy_model_folder, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


@pytest.fixture
def said(toy):
    return toy.corpus("test").utterances[0]


def heard(utterance, folder="model"):
    return xk.Recognizer.load(folder).transcribe(utterance.audio.path).text.split()


def test_a_homophone_is_added_in_place_and_wins_once_boosted(run, toy, said, tmp_path, contents):
    old, before = said.words[0], contents(tmp_path / "model")
    xk.Lexicon({"Zoë": toy.lexicon[old]}).write("new.txt")
    assert "WER" in str(xk.Recognizer.load("model").summary)
    assert "WER" not in run("graph model --add new.txt --out model")
    run(f"graph model --boost Zoë=1000 --boost {old}=0.01 --out model")
    assert heard(said) == ["Zoë" if word == old else word for word in said.words]
    after = contents(tmp_path / "model")
    assert all(before[name] == after[name] for name in ("final.mdl", "tree", "search.json"))
    assert not xk.Recognizer.load("model").summary.dev


def test_a_new_model_then_a_word_of_the_lexicon_then_a_new_lexicon(run, toy, said):
    first, rest = said.words[0], [word for word in said.words if word != said.words[0]]
    xk.lm.train([rest]).write("small.arpa")
    run("graph model --lm small.arpa --out second")
    assert first not in heard(said, "second")
    run(f"graph second --add-word {first} --out second")
    assert heard(said, "second") == list(said.words)
    xk.Lexicon({"renamed" if word == first else word: toy.lexicon[word] for word in said.words}).write("other.txt")
    run("graph second --lexicon other.txt --out third")
    assert heard(said, "third") == ["renamed" if word == first else word for word in said.words]


def test_phrases_with_a_slot_are_kept_for_the_next_change(run, said, tmp_path):
    (tmp_path / "phrases.txt").write_text(f"@name {' '.join(said.words[1:])}\r\n\r\n", "utf-8-sig")
    (tmp_path / "wrong.txt").write_text(f"{said.words[0]} {said.words[0]} {said.words[0]}\n", "utf-8")
    (tmp_path / "right.txt").write_text(f"{said.words[0]}\n", "utf-8")
    run("graph model --phrases phrases.txt --slot @name=wrong.txt --out model")
    assert heard(said) != list(said.words)
    run("graph model --slot @name=right.txt --out model")
    assert heard(said) == list(said.words)
    with pytest.raises(xk.XlkaldiError, match="not a language model"):
        run(f"graph model --boost {said.words[1]}=2 --out model")


def test_a_lang_folder_goes_out_and_comes_back(run, said, toy):
    run("graph model --write-lang lang")
    run("graph model --lang lang --out back")
    assert xk.Recognizer.load("back").lexicon == toy.lexicon
    corpus = toy.corpus("test").subset([said.id])
    first, second = (xk.Recognizer.load(name).lattices(corpus)[0].nbest(1)[0] for name in ("model", "back"))
    assert first.text == second.text and first.cost == pytest.approx(second.cost, abs=0.05)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--add click.txt --out model", "'xa': the model has no phone 'ʘ'"),
        ("--add-word nowhere --out model", "lacks 'nowhere'"),
        ("--boost nowhere --out model", "WORD=FACTOR"),
        ("--boost a=much --out model", "not a number"),
        ("--write-lang model", "exists already"),
        ("--add click.txt", "nowhere to write"),
    ],
)
def test_refusals_leave_the_model_as_it_was(run, tmp_path, contents, toy_model_folder, options, problem):
    (tmp_path / "click.txt").write_text("xa\tʘ a\n", "utf-8")
    with pytest.raises(xk.XlkaldiError, match=problem):
        run(f"graph model {options}")
    assert contents(tmp_path / "model") == contents(toy_model_folder)


def test_transcribe_prints_ranked_costs_and_writes_lattices(run, said, kaldi):
    xk.lm.train([said.words]).write("large.arpa")
    command = f"transcribe model {said.audio.path} --nbest 3 --lattice-beam 50 --rescore large.arpa --lattices lat"
    rows = [line.split("\t") for line in run(command).splitlines()]
    assert rows[0][5].split() == list(said.words)
    assert [int(row[1]) for row in rows] == list(range(1, len(rows) + 1))
    recognizer = xk.Recognizer.load("model")
    cost, acoustic, graph = map(float, rows[0][2:5])
    assert cost == pytest.approx(graph + acoustic / recognizer.settings.lm_weight, abs=0.01)
    (path,) = kaldi.integers("lattice-best-path", "--acoustic-scale=0.1", "ark:lat").values()
    assert tuple(recognizer.graph.words[word] for word in path) == said.words
    with pytest.raises(xk.XlkaldiError, match="exists already"):
        run(command)
