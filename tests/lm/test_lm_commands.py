import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from xlkaldi import lm
from xlkaldi.cli.lm import app
from xlkaldi.runtime.errors import InputError

FILES = {
    "pets.txt": "The cat sat. The dog sat!\nA cat, a dog.\n",
    "news.txt": "Prices rose\nthe bank sat\n",
    "dev.txt": "The cat sat, a bank rose.\n",
    "lexicon.txt": "cat k a t\ndog d o k\n",
    "words.txt": "<eps> 0\ncat 1\nbird 2\n#0 3\n<s> 4\n",
    "other.txt": "zzz\n",
    "empty.txt": "\n...\n",
    "foreign.arpa": "\\data\\\nngram 1=2\n\n\\1-grams:\n0\t<s>\n-0.1234567\t</s>\n\n\\end\\\n",
}
PETS = [["the", "cat", "sat"], ["the", "dog", "sat"], ["a", "cat", "a", "dog"]]
DEV = [["the", "cat", "sat", "a", "bank", "rose"]]
read = lm.LanguageModel.read


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content)

    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    run("train pets.txt --out pets.arpa")
    return run


@pytest.mark.parametrize(
    ("options", "sentences", "settings"),
    [
        ("", PETS, {}),
        ("--smoothing good-turing --cutoffs 1,2", PETS, {"smoothing": "good-turing", "cutoffs": [1, 2]}),
        ("--vocab words.txt --closed", PETS, {"vocabulary": ["cat", "bird"], "open_vocabulary": False}),
        ("--raw --order 2", [line.split() for line in FILES["pets.txt"].splitlines()], {"order": 2}),
        ("--units characters", [[unit.strip() or "<space>" for unit in " ".join(words)] for words in PETS], {}),
        (
            "--units phones --lexicon lexicon.txt",
            [line.split() for line in ("<unk> k a t <unk>", "<unk> d o k <unk>", "<unk> k a t <unk> d o k")],
            {},
        ),
    ],
)
def test_train(run, options, sentences, settings):
    run(f"train pets.txt --out pets.arpa {options}")
    assert Path("pets.arpa").read_text() == lm.train(sentences, **settings).to_arpa()


def test_mix_prune_and_score_twice_over(run):
    for _ in range(2):
        run("train news.txt --out news.arpa.gz --order 2")
        models = [read("pets.arpa"), read("news.arpa.gz")]
        printed = run("mix pets.arpa news.arpa.gz --dev dev.txt --out mix.arpa")
        assert list(map(float, printed.split()[::2])) == pytest.approx(lm.mixture_weights(models, DEV), abs=1e-6)
        assert Path("mix.arpa").read_text() == lm.mix(models, tune_on=DEV).to_arpa()
        run("prune mix.arpa --size 15 --out small.arpa")
        assert sum(map(len, read("small.arpa").tables)) == 15
        assert run("perplexity small.arpa dev.txt") == f"file dev.txt: {lm.perplexity(read('small.arpa'), DEV)}\n"
    assert run("mix pets.arpa news.arpa.gz --weights 3,1 --out mix.arpa").startswith("0.750000\tpets.arpa\n")


def test_a_model_of_raw_text_is_scored_on_raw_text(run):
    run("train pets.txt --raw --out raw.arpa")
    assert run("perplexity raw.arpa pets.txt").startswith("file pets.txt: 2 sentences, 10 words, 0 OOVs")
    Path("dev.txt").write_text("the Cat\n")
    assert "2 words, 2 OOVs" in run("perplexity raw.arpa dev.txt")
    assert "2 words, 0 OOVs" in run("perplexity raw.arpa dev.txt --normalize")


def test_a_selected_vocabulary_goes_to_train(run):
    for _ in range(2):
        assert run("select-vocab pets.txt news.txt --dev dev.txt --size 2 --out v").endswith("2\t66.67%\n8\t0.00%\n")
    run("train pets.txt --vocab v --out pets.arpa")
    assert read("pets.arpa").vocabulary == ("sat", "the")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train pets.txt --out pets.txt", "also an input"),
        ("prune pets.arpa --size 9 --out pets.arpa", "also an input"),
        ("train pets.txt --out news.txt", "not an earlier result"),
        ("train pets.txt --out foreign.arpa", "not an earlier result"),
        ("train pets.txt --out .", "not an earlier result"),
        ("select-vocab pets.txt --dev dev.txt --out other.txt", "not an earlier result"),
        ("train pets.txt empty.txt --out pets.arpa", "empty.txt: there are no words"),
        ("train pets.txt absent.txt --out new", "no such file"),
        ("train pets.txt --vocab other.txt --out new", "pets.txt: none of its words"),
        ("train pets.txt --units phones --out new", "go together"),
        ("train pets.txt --cutoffs few --out new", "--cutoffs"),
        ("mix pets.arpa pets.arpa --out new", "exactly one"),
        ("mix pets.arpa pets.arpa --weights 1 --out new", "one for each"),
        ("prune pets.arpa --out new", "threshold or a size"),
    ],
)
def test_a_refusal_changes_no_file(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=message):
        run(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_step_script(run):
    script = Path(__file__).parents[2] / "steps_py/lm.py"
    printed = subprocess.check_output([sys.executable, script, "perplexity", "pets.arpa", "dev.txt"], text=True)
    assert printed == run("perplexity pets.arpa dev.txt")
