"""The features' inputs at one size: samples of other corpora than the targets'. Making them is not timed."""

import random
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TypeVar

import xlkaldi as xk
from benchmarks import graph_speed
from benchmarks.lm_peers import write_sentences
from benchmarks.material import rows_of
from benchmarks.processes import XLKALDI
from benchmarks.speed.bench import CHECKOUT, Bench
from benchmarks.speed.copies import read_speech, write_speech
from local.table_form import SUBSET_MINUTES, write_corpus, write_lines
from xlkaldi.corpus import Utterance
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import available_cores
from xlkaldi.text import read_lines, read_sentences

T = TypeVar("T")

SIZES = {"small": 1, "large": 10}
AMOUNTS = {"minutes": 1, "words of text": 35_000, "words of vocabulary": 250, "entries": 200}  # a minute of --minutes
DEV_SHARE = 0.2
LANGUAGES = ("ca", "de", "fr", "pl")
TEXTS, LEXICON = "indonesian-text", "g2p/medium/dut_train.tsv"
RECIPE = Path(__file__).with_name("recipe.sh")


def first(items: Iterable[T], size: Callable[[T], float], amount: float, origin: Path) -> list[T]:
    """The fewest of the first items whose sizes reach `amount`."""
    taken = []
    for item in items:
        taken.append(item)
        if (amount := amount - size(item)) <= 0:
            return taken
    raise InputError(origin, "this is too small for the input", "Lower --minutes")


def shuffled(items: Iterable[T]) -> list[T]:
    return random.Random(0).sample(everything := list(items), len(everything))


def made(size: str | None = None, inside: str = "") -> Callable[[Callable[["Inputs", Path], object]], property]:
    """A property that fills a folder once, and gives a path `inside` it. With `size`, both sizes share that one's."""

    def decorate(make: Callable[["Inputs", Path], object]) -> property:
        def path(inputs: "Inputs") -> Path:
            owner = replace(inputs, size=size or inputs.size)
            return inputs.bench.made(f"{owner.name}/{make.__name__}", lambda folder: make(owner, folder)) / inside

        return property(path)

    return decorate


@dataclass(frozen=True)
class Inputs:
    bench: Bench
    size: str

    mfcc_source = CHECKOUT / "xlkaldi/transfer/built_in/mfcc"
    cores = available_cores()

    @property
    def minutes(self) -> float:
        return self.bench.minutes * SIZES[self.size]

    @property
    def name(self) -> str:
        return f"{self.bench.speech}-{self.minutes:g}"

    @property
    def mfa(self) -> Path:
        return self.bench.given("mfa")

    @property
    def kaldi_scripts(self) -> Path:
        return self.bench.kaldi_scripts

    def _xlkaldi(self, folder: Path, *arguments: object) -> None:
        self.bench.run([*XLKALDI, *arguments, "--out", folder / "out"], folder)

    def _write(self, folder: Path, utterances: Iterable[Utterance], minutes: float, corpus: Path) -> None:
        write_speech(folder, first(utterances, lambda each: each.audio.seconds, 60 * minutes, corpus))
        (folder / "lexicon.txt").symlink_to(corpus / "lexicon.txt")

    # Speech

    def _share(self, folder: Path, fifths: tuple[int, ...], minutes: float) -> None:
        corpus = self.bench.corpora / self.bench.speech
        everything = shuffled(read_speech(corpus, corpus / "lexicon.txt"))
        self._write(folder, (each for n, each in enumerate(everything) if n % 5 in fifths), minutes, corpus)

    @made()
    def speech(self, folder: Path) -> None:
        self._share(folder, (0, 1), self.minutes)

    @made()
    def unheard(self, folder: Path) -> None:
        self._share(folder, (2, 3), self.minutes)

    @made()
    def dev(self, folder: Path) -> None:
        self._share(folder, (4,), DEV_SHARE * self.minutes)

    @made("small", "lm.arpa")
    def bigram(self, folder: Path) -> None:
        """Of all the corpus's text, so error rates mean nothing."""
        corpus = self.bench.corpora / self.bench.speech
        sentences = read_speech(corpus, lexicon := corpus / "lexicon.txt").sentences
        xk.lm.train(sentences, 2, list(xk.Lexicon.read(lexicon))).write(folder / "lm.arpa")

    @made("large", "out")
    def model(self, folder: Path) -> None:
        dev = replace(self, size="small").dev
        self._xlkaldi(folder, "train", self.speech, "--dev", dev, "--lm", self.bigram, "--features", "mfcc")

    @made("small", "out")
    def encoder_model(self, folder: Path) -> None:
        self._xlkaldi(folder, "port", self.speech, "--dev", self.dev, "--lm", self.bigram, "--network")

    @made()
    def world(self, folder: Path) -> None:
        for name in LANGUAGES:
            corpus = self.bench.corpora / "world" / name
            speech = shuffled(read_speech(corpus, corpus / "lexicon.txt"))
            self._write(folder / name, speech, self.minutes / len(LANGUAGES), corpus)

    @property
    def languages(self) -> list[Path]:
        return [self.world / name for name in LANGUAGES]

    @made("small", "out")
    def identifier(self, folder: Path) -> None:
        self._xlkaldi(folder, "lid", "train", *self.languages)

    # For `mfa align`, whose model takes ten minutes to train

    @made()
    def synthetic(self, folder: Path) -> None:
        corpus = self.bench.given("mfa_work") / "speech"
        once = read_speech(corpus / "test.tsv", corpus / "lexicon.txt")
        repeated = (replace(each, id=f"{each.id}-{turn}") for turn in count() for each in once)
        self._write(folder, repeated, self.minutes, corpus)

    @made("small", "out")
    def synthetic_model(self, folder: Path) -> None:
        self._xlkaldi(folder, "train", self.bench.given("mfa_work") / "speech/train.tsv", "--features", "mfcc")

    @property
    def mfa_model(self) -> Path:
        return self.bench.given("mfa_work") / "mfa.zip"

    # Kaldi's folders

    @property
    def baseline_split(self) -> str:
        """The baseline sizes its models by this name."""
        return f"train{min(SUBSET_MINUTES, key=lambda minutes: abs(minutes - self.minutes))}"

    @made(inside="corpus")
    def baseline_corpus(self, folder: Path) -> None:
        """The script decodes a test set too, which is not counted, so that is brief."""
        parts = {self.baseline_split: self.speech, "dev": self.dev, "test": replace(self, size="small").dev}
        splits = {name: rows_of(read_speech(path, path / "lexicon.txt")) for name, path in parts.items()}
        write_corpus(corpus := folder / "corpus", [*splits[self.baseline_split], *splits["dev"]], {}, splits)
        shutil.copyfile(self.speech / "lexicon.txt", corpus / "lexicon.txt")
        shutil.copyfile(self.bigram, corpus / "bigram.arpa")

    def _data(self, speech: Path) -> Path:
        def make(folder: Path) -> None:
            self.bench.run(["bash", RECIPE, "data", speech / "data", folder], folder)

        return self.bench.made(f"{self.name}/{speech.name}-data", make)

    def _lang(self, speech: Path, folder: Path, *lm: Path) -> None:
        self.bench.run(["bash", RECIPE, "lang", speech / "lexicon.txt", folder, self.kaldi_scripts, *lm], folder)

    speech_data = property(lambda self: self._data(self.speech))
    unheard_data = property(lambda self: self._data(self.unheard))
    dev_data = property(lambda self: self._data(self.dev))

    @made("small", "lang")
    def lang(self, folder: Path) -> None:
        self._lang(self.speech, folder, self.bigram)

    @made("small")
    def world_langs(self, folder: Path) -> None:
        for language in self.languages:
            (folder / language.name).mkdir()
            self._lang(language, folder / language.name)

    @property
    def language_recipes(self) -> list[Path]:
        return [path for each in self.languages for path in (self._data(each), self.world_langs / each.name / "lang")]

    @made("large", "exp")
    def exp(self, folder: Path) -> None:
        lang, exp = self.lang, folder / "exp"
        self.bench.run([sys.executable, CHECKOUT / "steps_py/train.py", self.speech_data, lang, exp], folder)
        self.bench.run(["bash", self.kaldi_scripts / "utils/mkgraph.sh", lang, exp, exp / "graph"], folder)

    # Text

    def _texts(self) -> list[Path]:
        return sorted((self.bench.corpora / TEXTS).glob("*.txt"))

    @made()
    def text(self, folder: Path) -> None:
        lines = shuffled(filter(None, (line.split() for path in self._texts() for line in read_lines(path))))
        sentences = first(lines, len, self.minutes * AMOUNTS["words of text"], self.bench.corpora / TEXTS)
        write_sentences(folder / "all.txt", sentences)
        write_sentences(folder / "dev.txt", lines[-len(sentences) // 20 :])
        for half in (0, 1):
            write_sentences(folder / f"{half}.txt", sentences[half::2])

    @made()
    def half_models(self, folder: Path) -> None:
        for half in (0, 1):
            xk.lm.train(read_sentences(self.text / f"{half}.txt")).write(folder / f"{half}.arpa")

    @property
    def halves(self) -> list[Path]:
        return sorted(self.half_models.glob("*.arpa"))

    @made()
    def scored(self, folder: Path) -> None:
        """One word in five is replaced, dropped or doubled."""
        chance = random.Random(0)
        lines = list(enumerate(graph_speed.plain_sentences([self.text / "all.txt"])))

        def heard(word: str) -> str:
            return word if chance.random() < 0.8 else chance.choice([word[::-1], "", f"{word} {word}"])

        write_lines(folder / "reference.txt", (f"u{n:07} {' '.join(words)}" for n, words in lines))
        write_lines(folder / "hypothesis.txt", (f"u{n:07} {' '.join(map(heard, words))}" for n, words in lines))

    @made()
    def trigram(self, folder: Path) -> None:
        size = round(self.minutes * AMOUNTS["words of vocabulary"])
        sentences = graph_speed.opening(shuffled(graph_speed.plain_sentences(self._texts())), size)
        lexicon, lm = graph_speed.language(sentences, size, xk.Recognizer.load(self.model).acoustic_model)
        lexicon.write(folder / "lexicon.txt")
        lm.write(folder / "lm.arpa")

    @made(inside="lang")
    def trigram_lang(self, folder: Path) -> None:
        given = ["--lm", self.trigram / "lm.arpa", "--lexicon", self.trigram / "lexicon.txt"]
        self._xlkaldi(folder, "graph", self.model, *given, "--write-lang", folder / "lang")

    @made()
    def entries(self, folder: Path) -> None:
        lines, size = shuffled(read_lines(path := self.bench.corpora / LEXICON)), self.minutes * AMOUNTS["entries"]
        write_lines(folder / "lexicon.txt", first(lines, lambda _: 1, size, path))
        write_lines(folder / "words.txt", (line.split("\t")[0] for line in lines[-round(size) :]))

    @made("small", "out")
    def g2p(self, folder: Path) -> None:
        self._xlkaldi(folder, "g2p", "train", self.entries / "lexicon.txt")

    @made("small", "model.zip")
    def mfa_g2p(self, folder: Path) -> None:
        """One random start makes a model of the usual size, sooner."""
        command = [self.mfa, "train_g2p", self.entries / "lexicon.txt", folder / "model.zip", "--random_starts", 1]
        self.bench.run(command, folder)
