"""Reading the files that the training commands name."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError


def read_inputs(
    corpus: Path | None,
    lexicon: Path | None,
    dev: Path | None,
    lm: Path | None,
    encoding: str,
    channel: int | None,
    allow_commands: bool,
    alphabet: str = "ipa",
    texts: Sequence[Path] = (),
) -> dict[str, Any]:
    from xlkaldi.text import read_sentences

    read_corpus = partial(xk.Corpus.read, encoding=encoding, channel=channel, allow_commands=allow_commands)
    speech = read_corpus(corpus) if corpus else None
    if lexicon is None:
        if speech is None:
            raise InputError(
                "--lexicon", "there is neither a corpus nor a lexicon", "Give a corpus, or --lexicon and --lm"
            )
        lexicon = speech.folder / "lexicon.txt"
    if not lexicon.exists():
        fix = "Put one there, with a word and its phones on each line; `port` and `train` also take --lexicon"
        raise InputError(lexicon, "there is no lexicon", fix)
    words, language = xk.Lexicon.read(lexicon, encoding, alphabet), speech.language if speech else None
    return {
        "corpus": speech,
        "lexicon": words,
        "texts": [list(read_sentences(path, encoding=encoding, vocabulary=words, language=language)) for path in texts],
        "dev": read_corpus(dev) if dev else None,
        "lm": xk.LanguageModel.read(lm, encoding) if lm else None,
    }


def split_languages(option: str | None) -> list[str] | None:
    return [name.strip() for name in option.split(",") if name.strip()] if option else None


def read_map_choice(option: str | None, encoding: str) -> Any:
    """A table is read here, where its encoding is known."""
    from xlkaldi.transfer.maps.request import MapRequest

    request = MapRequest.parse(option, encoding=encoding)
    return request.given or request.method
