"""A target corpus's files, and the `xlkaldi` options that the benchmarks give for them."""

import random
from dataclasses import dataclass
from pathlib import Path

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.utterance import line_id
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

NO_SPEECH = "none"
DEFAULT_FEATURES = "default"

Transcripts = dict[str, list[str]]


@dataclass(frozen=True)
class Target:
    """A corpus in the table form, with `lexicon.txt`, `bigram.arpa` and `splits/`."""

    folder: Path

    @property
    def lexicon(self) -> Path:
        return self._file("lexicon.txt")

    def split(self, name: str) -> Path:
        return self._file(f"splits/{name}.txt")

    def closed_inputs(self, split: str, lexicon: Path | str | None = None) -> list[object]:
        """`lexicon` or the whole one, the corpus's bigram and, if there is any training speech, dev."""
        speech = [] if split == NO_SPEECH else [self.split(split), "--dev", self.split("dev")]
        return [*speech, "--lexicon", lexicon or self.lexicon, "--lm", self._file("bigram.arpa")]

    def sampled_lexicon(self, size: int, folder: Path) -> Path:
        """A file in `folder` with `size` words of the lexicon, always the same ones."""
        lexicon = Lexicon.read(self.lexicon)
        words = random.Random(0).sample(list(lexicon), min(size, len(lexicon)))
        lexicon.restricted_to(words).write(folder / "lexicon.txt")
        return folder / "lexicon.txt"

    def open_inputs(self, split: str, folder: Path, text_of: str | None = None) -> list[object]:
        """Only what the training split holds and, if given, the text of another split. Writes files in `folder`."""
        lexicon = Lexicon.read(self.lexicon)
        sentences = Corpus.read(self.split(text_of or split)).normalized(lexicon).sentences
        lexicon.restricted_to({word for sentence in sentences for word in sentence}).write(folder / "lexicon.txt")
        inputs: list[object] = [self.split(split), "--lexicon", folder / "lexicon.txt"]
        if text_of:
            (folder / "text.txt").write_text("".join(f"{' '.join(words)}\n" for words in sentences), "utf-8")
            inputs += ["--text", folder / "text.txt"]
        return inputs

    def references(self, part: str) -> Transcripts:
        corpus = Corpus.read(self.split(part)).normalized(Lexicon.read(self.lexicon))
        return {line_id(each.id): list(each.words or ()) for each in corpus}

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(self.folder / name, "this file is missing", "Check the names of the corpus and the split")
        return self.folder / name


def other_speakers(everything: Corpus, heard: Corpus) -> Corpus:
    """The utterances of `everything` whose speakers are not in `heard`."""
    speakers = set(heard.speakers)
    others = everything.subset(each.id for each in everything if each.speaker not in speakers)
    if not others:
        problem = "every training speaker is in the target's speech, so none is left for a source"
        raise InputError(
            everything.origin, problem, "Give a corpus of many speakers, with a split that has few of them"
        )
    return others


def system_options(command: str, features: str, source: Path | None) -> list[object]:
    options: list[object] = [] if features == DEFAULT_FEATURES else ["--features", features]
    return [*options, "--source", source] if source and command == "port" else options


def read_hypotheses(path: Path) -> Transcripts:
    return {key: words for key, *words in map(str.split, read_lines(path))}
