"""The texts, vocabularies and outputs of the `lm` commands."""

import gzip
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel, units
from xlkaldi.lm.symbols import MARKERS, check_word
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.progress import log
from xlkaldi.text import clean, read_lines, read_sentences
from xlkaldi.text.characters import split_at_breaks
from xlkaldi.text.languages import find_language

_UNITS = ("words", "characters", "phones")
_KALDI_LABEL = re.compile(r"<eps>|#\d+")
_OPENING_BYTES = 4096
_VOCABULARY_OPENING = "".join(f"{marker}\n" for marker in MARKERS)
# Other tools round to significant digits, or lay the header out differently.
_ARPA_ENTRY = rb"-?\d+\.\d{6}\t\S+(\t-?\d+\.\d{6})?\n"
OUR_ARPA = re.compile(rb"\\data\\\n(ngram \d+=\d+\n)+\n\\1-grams:\n(%s)+(\n|[^\n]*\Z)" % _ARPA_ENTRY)
OUR_VOCABULARY = re.compile(_VOCABULARY_OPENING.encode() + rb"(\S+\n)*\S*\Z")
# In prose, far more words than this come both with and without capitals; in a lexicon, a few names do.
_MOST_CASE_PAIRS = 0.03


@dataclass(frozen=True)
class TextReader:
    """Turns files into sentences of units, as the options say."""

    encoding: str
    language: str | None
    raw: bool | None  # None: not unless the models are of raw text
    units: str = "words"
    lexicon_file: Path | None = None
    alphabet: str = "ipa"

    def __post_init__(self) -> None:
        if self.units not in _UNITS:
            raise InputError("--units", f"there are no units {self.units!r}", f"Choose from {', '.join(_UNITS)}")
        if (self.units == "phones") != (self.lexicon_file is not None):
            fix = "Give both, or take a lexicon's words with --vocab"
            raise InputError("--lexicon", "this and --units phones go together", fix)
        if self.language and self.raw:
            raise InputError("--language", "numbers are not spelt out in --raw text", "Leave one of the two out")
        if self.language and not find_language(self.language):
            log.warning(f"Numbers stay as digits, since their words in {self.language!r} are not known.")

    @cached_property
    def _lexicon(self) -> Lexicon | None:
        return Lexicon.read(self.lexicon_file, self.encoding, self.alphabet) if self.lexicon_file else None

    def read(self, path: Path, vocabulary: Collection[str] | None = None) -> Iterator[Sequence[str]]:
        """Text to learn from, which must have a known unit. `vocabulary` lists units."""
        sentences, known = self._read(path, vocabulary, bool(self.raw)), set(vocabulary or ())
        for sentence in sentences:
            yield sentence
            if any(unit not in MARKERS and (vocabulary is None or unit in known) for unit in sentence):
                yield from sentences
                return
        fix = "Check that the text has the language and the --units of the vocabulary or lexicon"
        raise InputError(path, "none of its words is known", fix)

    def read_for(self, models: Iterable[LanguageModel], path: Path) -> Iterator[Sequence[str]]:
        """The text in the form that `models` were trained on."""
        vocabulary = {word for model in models for word in model.vocabulary}
        raw = bool(self.raw)
        if self.raw is None and self.units != "phones" and _is_of_raw_text(vocabulary, self.units):
            log.info(f"The model has punctuation or capitals, so {path} is read as it is. See --normalize.")
            raw = True
        return self._read(path, vocabulary, raw)

    def _read(self, path: Path, vocabulary: Collection[str] | None, raw: bool) -> Iterator[Sequence[str]]:
        words = vocabulary if self.units == "words" else self._lexicon
        sentences: Iterator[Sequence[str]] = read_sentences(
            path, encoding=self.encoding, vocabulary=words, language=self.language, normalize=not raw
        )
        if raw:
            sentences = map(partial(_cleaned, vocabulary=set(words or ())), sentences)
        if self.units == "characters":
            sentences = map(units.characters, sentences)
        elif (lexicon := self._lexicon) is not None:
            sentences = (units.phones(sentence, lexicon) for sentence in sentences)
        first = next(sentences, None)
        if first is None:
            raise InputError(path, "there are no words in this file", "Give a text with a sentence on each line")
        return chain([first], sentences)


def _cleaned(tokens: Sequence[str], vocabulary: Collection[str]) -> Sequence[str]:
    """An ARPA file's words are cleaned as it is read, so even raw tokens must be, to match them."""
    line = " ".join(tokens)
    if line.isascii():
        return tokens
    return [
        word for each in clean(line).split() for word in ([each] if each in vocabulary else split_at_breaks([each]))
    ]


def _is_of_raw_text(vocabulary: Collection[str], kind: str) -> bool:
    if any(word.endswith(",") or (kind == "words" and word in (".", "。", "।", "،")) for word in vocabulary):
        return True
    pairs = sum(word != word.lower() and word.lower() in vocabulary for word in vocabulary)
    return pairs > _MOST_CASE_PAIRS * len(vocabulary)


def read_vocabulary(path: Path, encoding: str) -> list[str]:
    """The first field of each line, so that a lexicon or Kaldi's `words.txt` will do."""
    words = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        for word in clean(line).split()[:1]:
            if word.lower() not in MARKERS and not _KALDI_LABEL.fullmatch(word):
                check_word(word, f"{path}:{number}")
                words.append(word)
    if not words:
        raise InputError(path, "there are no words in this file", "Give a list with a word on each line")
    return words


def write_vocabulary(words: Iterable[str], path: Path) -> None:
    with atomic_file(path) as unfinished:
        unfinished.write_bytes((_VOCABULARY_OPENING + "".join(f"{word}\n" for word in words)).encode())


def check_output(path: Path, ours: re.Pattern[bytes], inputs: Iterable[Path | None]) -> None:
    """Only a file that opens as `ours` does is replaced, and never an input."""
    if not path.exists():
        return
    if any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(path, "this is also an input", "Choose another name for --out")
    if not (path.is_file() and ours.match(_opening(path))):
        raise InputError(path, "this exists, and is not an earlier result", "Delete it, or choose another name")


def _opening(path: Path) -> bytes:
    try:
        with gzip.open(path) as unpacked:
            return unpacked.read(_OPENING_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        with path.open("rb") as file:
            return file.read(_OPENING_BYTES)
