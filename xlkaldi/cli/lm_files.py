"""The texts, vocabularies and outputs of the `lm` commands."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from xlkaldi.lexicon import Lexicon
from xlkaldi.lexicon.word_lists import read_headwords
from xlkaldi.lm import LanguageModel
from xlkaldi.lm.ngrams import MARKERS, check_word
from xlkaldi.lm.training import characters, phones
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import check_output, output_file
from xlkaldi.runtime.progress import log
from xlkaldi.text import clean, read_lines, read_sentences
from xlkaldi.text.characters import split_at_breaks
from xlkaldi.text.numerals import find_language

_UNITS = ("words", "characters", "phones")
_KALDI_LABEL = re.compile(r"<eps>|#\d+")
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
            sentences = map(characters, sentences)
        elif (lexicon := self._lexicon) is not None:
            sentences = (phones(sentence, lexicon) for sentence in sentences)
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
    """The first field of each line, so that a lexicon or Kaldi's `words.txt` will do; or a table's word column."""
    words, is_table = [], path.suffix.lower() in (".csv", ".tsv", ".lift")
    for number, line in enumerate((read_headwords if is_table else read_lines)(path, encoding), 1):
        for word in clean(line).split()[:1]:
            if word.lower() not in MARKERS and not _KALDI_LABEL.fullmatch(word):
                check_word(word, str(path) if is_table else f"{path}:{number}")
                words.append(word)
    if not words:
        raise InputError(path, "there are no words in this file", "Give a list with a word on each line")
    return words


def write_vocabulary(words: Iterable[str], path: Path) -> None:
    with output_file(path) as unfinished:
        unfinished.write_bytes("".join(f"{word}\n" for word in (*MARKERS, *words)).encode())


def check_out(path: Path, inputs: Iterable[Path | None]) -> None:
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(path, "this is also an input", "Choose another name for --out")
    check_output(path)


def read_model(path: Path) -> LanguageModel:
    """The models that these commands write are in UTF-8, whatever the texts' encoding."""
    try:
        return LanguageModel.read(path)
    except InputError as error:
        if "encoding" not in error.fix:
            raise
        raise InputError(error.place, error.problem, "Convert it with iconv; --encoding is only for texts") from None
