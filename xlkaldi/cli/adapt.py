"""The `adapt` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.options import CorpusOptions, claiming, grouped, on_workers
from xlkaldi.runtime.errors import InputError

Method = Annotated[str, Option(help="map, mllr, mllr-phonetic, mllr-variance, mllr-map, maplr or mce.")]


@claiming("out")
@on_workers()
@grouped()
def adapt(
    model: options.Model,
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    out: Annotated[Path, Option(help="The folder for the adapted model.")],
    method: Method = "map",
    dev: Annotated[Path | None, Option(help="A corpus to judge the change on. Default: hold some speech out.")] = None,
    lexicon: Annotated[Path | None, Option(help="More pronunciations, only to align the corpus.")] = None,
    alphabet: options.Alphabet = "ipa",
    encoder: options.EncoderFolder = None,
    seed: options.Seed = 0,
    *,
    reading: CorpusOptions,
) -> None:
    """Fit a model to a new speaker, a new microphone or more transcribed speech."""
    from xlkaldi.decoding.recognizer import MODEL_FOLDER
    from xlkaldi.decoding.suspects import write_suspects

    check_apart(model, out)
    MODEL_FOLDER.check_writable(out)
    adapted = xk.adapt_recognizer(
        xk.Recognizer.load(model, encoder),
        reading.read(corpus),
        method=method,
        dev=reading.read_dev(dev),
        lexicon=xk.Lexicon.read(lexicon, reading.encoding, alphabet) if lexicon else None,
        seed=seed,
    )
    adapted.save(out)
    write_suspects(adapted.suspects, out)
    print(adapted.summary)


def check_apart(model: Path, out: Path) -> None:
    if model.exists() and out.resolve().exists() and model.samefile(out.resolve()):
        raise InputError(out, "this is the model to adapt, which would be lost", "Choose another output folder")
