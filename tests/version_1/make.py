"""Makes the folders beside this file, and records what commands give with them. See README.md before running it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile

import xlkaldi as xk
from local import toy
from tests.features.tiny_whisper import write_whisper
from tests.recipe.conftest import Recipe
from xlkaldi.g2p import methods

HERE = Path(__file__).parent.resolve()
MAKING = [
    "port {0}/known.txt --dev {0}/new.txt --lexicon none --features whisper --network --out model-whisper",
    "train {0}/few.txt --dev {0}/new.txt --features mfcc --no-pieces --out model-mfcc",
    "source build north/splits/train.txt south/splits/train.txt --features mfcc --out source",
    "lid train north south target --features whisper --out lid",
]
USES = [
    "transcribe model-whisper speech --encoder whisper",
    "transcribe model-whisper speech --encoder whisper --nbest 2",
    "transcribe model-whisper speech --encoder whisper --format ctm",
    "transcribe model-mfcc speech",
    "transcribe model-mfcc speech --nbest 2",
    "align model-mfcc speech",
    "source coverage speech/lexicon.txt --source source",
    "source cluster source --clusters 6",
    "g2p apply g2p words.txt --nbest 2",
    "g2p apply g2p-trees words.txt --nbest 2",
    "lid identify lid speech --encoder whisper",
]


def xlkaldi(command):
    return subprocess.check_output([sys.executable, "-m", "xlkaldi", *command.split()], encoding="utf-8")


def make_languages(work):
    """The target's corpus, and its utterances with words that the training lists lack."""
    toy.VOCABULARY_SIZE = 12
    for seed, name in enumerate(("north", "south"), 2):
        toy.make_language(work, name, utterances=10, speakers=2, seed=seed)
    corpus = xk.Corpus.read(toy.make_language(work, "target", utterances=60, speakers=1, seed=1))
    withheld = set(list(xk.Lexicon.read("target/lexicon.txt"))[1::6])
    known = [each.id for each in corpus if not withheld & set(each.words)]
    new = [each.id for each in corpus if each.id not in known]
    for name, ids in {"known": known, "few": known[:8], "new": new[:12]}.items():
        Path(f"target/splits/{name}.txt").write_text("\n".join(ids))
    return corpus.subset(known[:8]), corpus.subset(new[12:14])


def write_speech(corpus):
    (folder := Path("speech")).mkdir()
    for each in corpus:
        soundfile.write(folder / f"{each.id}.flac", each.audio.read(16000), 16000)
        (folder / f"{each.id}.txt").write_text(" ".join(each.words), "utf-8")
    shutil.copy("target/lexicon.txt", folder)
    Path("words.txt").write_text("kasu\nmipan\nsiki\n")


def make_g2p():
    """From a spelling in which four letters have two sounds each, so that the guesses' scores depend on the weights."""
    spelling = str.maketrans("ʃeyx", "siuk", " ")
    phones = [line.split("\t")[1] for line in Path("target/lexicon.txt").read_text("utf-8").splitlines()]
    Path("spelt.txt").write_text("".join(f"{each.translate(spelling)}\t{each}\n" for each in phones), "utf-8")
    usual = methods._settings
    methods._settings = lambda words, units, **others: usual(words, 8, **others)
    xk.G2P.train_on_file(Path("spelt.txt")).save(Path("g2p"))
    xk.G2P.train_on_file(Path("spelt.txt"), "trees").save(Path("g2p-trees"))


def make_recipe(work, training, test):
    """`exp` with `graph` and `decode` in it, and the features `data` that it decoded."""
    recipe = Recipe(work)
    recipe.make_data("train", training)
    recipe.make_lang("lang", xk.Lexicon.read("target/lexicon.txt"))
    data = recipe.make_data("data", test)
    (data / "wav.scp").unlink()
    for listing in data.glob("*.scp"):
        listing.write_text(listing.read_text().replace(f"{work}/", ""))
    recipe.step("train.py", "--num-gauss", 60, "--num-leaves", 50, "train", "lang", "exp").check_returncode()
    graph = recipe.make_graph("exp")
    for scratch in ("G.txt", "HCLG.ark"):
        (graph / scratch).unlink()
    recipe.step("decode.py", "exp/graph", "data", "exp/decode").check_returncode()


def main():
    with tempfile.TemporaryDirectory() as name:
        os.chdir(work := Path(name))
        write_whisper(work / "whisper")
        training, test = make_languages(work)
        write_speech(test)
        for command in MAKING:
            xlkaldi(command.format("target/splits"))
        make_g2p()
        make_recipe(work, training, test)
        results = {command: xlkaldi(command).splitlines() for command in USES}
        (HERE / "results.json").write_text(json.dumps(results, ensure_ascii=False, indent=1) + "\n", "utf-8")
        for folder in (*(command.split()[-1] for command in MAKING), "g2p", "g2p-trees", "exp", "data", "speech"):
            shutil.rmtree(HERE / folder, ignore_errors=True)
            shutil.copytree(folder, HERE / folder)
        shutil.copy("words.txt", HERE)


if __name__ == "__main__":
    main()
