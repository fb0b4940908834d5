"""The commands that train: `port` and `train`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import Guessing, read_inputs, read_map_choice, split_languages
from xlkaldi.cli.options import CorpusOptions, claiming, grouped, on_workers

ModelFolder = Annotated[Path, Option("--out", help="The model folder to write.")]


@dataclass(frozen=True)
class TextOptions:
    lexicon: options.AnyLexicon = None
    words: options.WordLists = None
    spelling: options.Spelling = None
    language: options.Language = None
    alphabet: options.Alphabet = "ipa"
    dev: options.Dev = None
    lm: options.Lm = None
    text: options.Texts = None

    def read(self, corpus: Path | None, reading: CorpusOptions) -> dict[str, Any]:
        return read_inputs(
            corpus,
            self.lexicon,
            self.dev,
            self.lm,
            alphabet=self.alphabet,
            texts=self.text or (),
            guessing=Guessing(self.spelling, self.words or ()),
            language=self.language,
            **vars(reading),
        )


@dataclass(frozen=True)
class ModelOptions:
    features: options.Features = None
    layer: options.Layer = None
    pitch: options.Pitch = False
    band: options.Band = "auto"
    network: options.Network = None
    pieces: options.Pieces = True
    seed: options.Seed = 0


@claiming("out")
@on_workers()
@grouped()
def port(
    *,
    out: ModelFolder,
    corpus: Annotated[Path | None, Argument(help=f"{options.CORPUS_HELP} With none, give --text.")] = None,
    source: options.SourceFolder = None,
    languages: options.Languages = None,
    phone_map: options.MapChoice = None,
    written: TextOptions,
    method: Annotated[str, Option(help="auto, bootstrap, sce, pdts, ts-ctm, or another in docs/methods.md.")] = "auto",
    model: ModelOptions,
    reading: CorpusOptions,
) -> None:
    """Make a recogniser for a new language, borrowing from others."""
    _check_out(out)
    build = partial(
        xk.port,
        **written.read(corpus, reading),
        **vars(model),
        method=method,
        language=written.language,
        languages=split_languages(languages),
        phone_map=read_map_choice(phone_map, reading.encoding),
        source=xk.Source.read(source) if source else None,
    )
    _make(build, out)


@claiming("out")
@on_workers()
@grouped()
def train(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    out: ModelFolder,
    written: TextOptions,
    model: ModelOptions,
    reading: CorpusOptions,
) -> None:
    """Make a recogniser from the language's own speech alone."""
    _check_out(out)
    _make(partial(xk.train, **written.read(corpus, reading), **vars(model)), out)


def _check_out(out: Path) -> None:
    from xlkaldi.decoding.recognizer import MODEL_FOLDER

    MODEL_FOLDER.check_writable(out)


def _make(build: Callable[[], "xk.Recognizer"], out: Path) -> None:
    from xlkaldi.acoustic.misfits import write_suspects

    recognizer = build()
    recognizer.save(out)
    write_suspects(recognizer.suspects, out)
    print(recognizer.summary)
