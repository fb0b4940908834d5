"""Toy languages, models of them, and Kaldi's own programs. Tests must not change what a session fixture made."""

import importlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from local.toy import make_language
from xlkaldi.corpus import Audio
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.runtime.files import cache_folder

CHECKOUT = Path(__file__).parents[1]
INSTALLED_IN_CACHE = ("kaldi", "pytorch", "encoders")


def _cache_sharing_installs(folder):
    for name in INSTALLED_IN_CACHE:
        installed = (cache_folder() / name).resolve()
        installed.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(installed)
    return str(folder)


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps features and scratch files out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLKALDI_CACHE", _cache_sharing_installs(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """A cache that has Kaldi but no features, for one test."""
    monkeypatch.setenv("XLKALDI_CACHE", _cache_sharing_installs(tmp_path_factory.mktemp("cache")))
    return cache_folder()


def _reference_library(name):
    """These are the only independent checks of some parts, so CI must not pass without them."""
    if not find_spec(name):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{name} is not installed. Run `pip install '.[{name}]'`.")
    return importlib.import_module(name)


@pytest.fixture(scope="session")
def kenlm():
    return _reference_library("kenlm")


@pytest.fixture(scope="session")
def torch():
    from xlkaldi.runtime.pytorch import torch

    return torch


@pytest.fixture(scope="session")
def transformers(torch):
    """It looks for PyTorch only when it is first imported."""
    return _reference_library("transformers")


@dataclass(frozen=True)
class ToyLanguage:
    folder: Path

    @property
    def lexicon(self):
        return xk.Lexicon.read(self.folder / "lexicon.txt")

    def corpus(self, split=None):
        """`split` is train, dev or test."""
        return xk.Corpus.read(self.folder, split=split)


@pytest.fixture(scope="session")
def make_toy(tmp_path_factory):
    def make(name, *, utterances, speakers, seed, rate=16000):
        folder = tmp_path_factory.mktemp("toy")
        return ToyLanguage(make_language(folder, name, utterances=utterances, speakers=speakers, seed=seed, rate=rate))

    return make


@pytest.fixture(scope="session")
def toy(make_toy):
    """The target language."""
    return make_toy("target", utterances=60, speakers=3, seed=1)


@pytest.fixture(scope="session")
def toy_source_languages(make_toy):
    return [make_toy(name, utterances=30, speakers=3, seed=seed) for seed, name in enumerate(("north", "south"), 2)]


@pytest.fixture(scope="session")
def toy_source(toy_source_languages, tmp_path_factory):
    languages = [(language.corpus(), language.lexicon) for language in toy_source_languages]
    return xk.build_source(languages, tmp_path_factory.mktemp("source"), features="mfcc")


@pytest.fixture(scope="session")
def toy_recognizer(toy):
    """Trained on the target language alone."""
    return xk.train(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), features="mfcc")


@pytest.fixture(scope="session")
def toy_model_folder(toy_recognizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    toy_recognizer.save(folder)
    return folder


@pytest.fixture
def workspace():
    from xlkaldi.runtime.workspace import open_workspace

    with open_workspace(2) as opened:
        yield opened


@pytest.fixture
def toy_aligned(toy, toy_recognizer, workspace):
    """The toy recogniser's first-pass model, with speech that it has not heard and that speech's alignments."""
    from xlkaldi.acoustic.gmm.training import Trained
    from xlkaldi.acoustic.hmm.aligner import align
    from xlkaldi.acoustic.hmm.lang import Lang
    from xlkaldi.features.extraction import extract

    model = toy_recognizer.acoustic_model.first_pass()
    speech = extract([*toy.corpus("dev"), *toy.corpus("test")], model.space.front_end, workspace).in_space(model.space)
    return Trained(model, speech, align(model, Lang.build(model.inventory, toy.lexicon), speech))


@pytest.fixture
def lexicon_of(tmp_path):
    """A lexicon from the lines of its file."""

    def read(*lines):
        (tmp_path / "written-lexicon.txt").write_text("\n".join(lines), "utf-8")
        return xk.Lexicon.read(tmp_path / "written-lexicon.txt")

    return read


@pytest.fixture
def altered(tmp_path_factory):
    """A copy of a 16 kHz corpus whose samples have been through `change`."""

    def copy(corpus, change):
        folder, utterances = tmp_path_factory.mktemp("altered"), []
        for each in corpus:
            soundfile.write(path := folder / f"{each.id}.wav", change(each.audio.read(16000)), 16000)
            utterances.append(replace(each, audio=Audio(path)))
        return xk.Corpus(utterances, corpus.language, folder)

    return copy


@pytest.fixture(scope="session")
def word_error_rate():
    def measure(recognizer, corpus):
        heard = {each.id: each.text.split() for each in recognizer.transcribe_corpus(corpus)}
        return xk.score({each.id: each.words for each in corpus}, heard).wer

    return measure


@pytest.fixture(scope="session")
def contents():
    """The bytes of each file in a folder, by name."""
    return lambda folder: {path.name: path.read_bytes() for path in folder.iterdir()}


@dataclass(frozen=True)
class KaldiPrograms:
    """Runs in `folder`. Data passes as text, so that none of the code under test reads or writes it."""

    folder: Path

    def run(self, program, *arguments):
        """The program's standard output."""
        command = [programs_folder() / program, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", errors="replace")
        assert result.returncode == 0, result.stderr
        return result.stdout

    def archive(self, name, arrays):
        """Write matrices or integer vectors by key, and return the specifier that reads them."""
        with (self.folder / name).open("w") as file:
            for key, array in arrays.items():
                rows = "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(array).tolist())
                file.write(f"{key} [\n{rows} ]\n" if np.ndim(array) == 2 else f"{key} {rows}\n")
        return f"ark:{name}"

    def matrices(self, program, *arguments):
        """By key, from a program whose last argument, left out here, is an archive of matrices."""
        entries = self.run(program, *arguments, "ark,t:-").split("]")[:-1]
        return {entry.split()[0]: self.parse_matrix(entry) for entry in entries}

    def integers(self, program, *arguments):
        """As `matrices`, for an archive of integer vectors."""
        lines = map(str.split, self.run(program, *arguments, "ark,t:-").splitlines())
        return {key: np.array(values, int) for key, *values in lines}

    def gaussians(self, model_file):
        """The weights, means and variances of all Gaussians."""
        text = self.run("gmm-copy", "--binary=false", model_file, "-")
        weights, scaled_means, precisions = (
            [self.parse_matrix(found) for found in re.findall(rf"<{field}>[^]]*]", text)]
            for field in ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
        )
        return np.hstack(weights)[0], np.vstack(scaled_means) / np.vstack(precisions), 1 / np.vstack(precisions)

    def frames(self, speech):
        """As `archive`, of the utterances of `speech`."""
        by_id = {key: part for shard in speech.shards for key, part in zip(shard.ids, shard.utterances(), strict=True)}
        return self.archive("frames.ark", by_id)

    def write_aligned(self, trained):
        """Write final.mdl and its companions, frames.ark and ali.ark."""
        model, paths = trained.model, {}
        model.write_kaldi_files(self.folder)
        for shard, alignment in zip(trained.speech.shards, trained.alignments, strict=True):
            for key, part in zip(shard.ids, alignment.by_utterance, strict=True):
                paths[key] = part.to_transitions(model.tree, model.hmms)
        self.frames(trained.speech)
        self.archive("ali.ark", paths)

    @staticmethod
    def parse_matrix(text):
        return np.loadtxt(text.partition("[")[2].partition("]")[0].splitlines(), ndmin=2)


@pytest.fixture
def kaldi(tmp_path):
    return KaldiPrograms(tmp_path)


@pytest.fixture(scope="session")
def run_xlkaldi():
    """Runs the command in a process of its own."""

    def run(*arguments, cwd=None):
        command = [sys.executable, "-m", "xlkaldi", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(CHECKOUT)}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")

    return run
