"""The `source import` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli.groups import claiming


@claiming("out")
def import_source(
    model: Annotated[Path, Argument(help="A Kaldi exp folder, or a Montreal Forced Aligner model: a zip or a folder.")],
    out: Annotated[Path, Option(help="The source folder to write.")],
    conf: Annotated[
        Path | None, Option(help="A Kaldi model's mfcc.conf or plp.conf. Default: that of its recipe.")
    ] = None,
    lang: Annotated[Path | None, Option(help="A Kaldi model's lang folder, which tells its silences.")] = None,
    alphabet: Annotated[
        str | None, Option(help="Of the phone names: ipa, arpabet, xsampa or opaque. Default: the model's, or ipa.")
    ] = None,
    language: Annotated[str | None, Option(help="The language's name. Default: the model's.")] = None,
) -> None:
    """Make a source of a GMM model that you already have."""
    print(xk.import_source(model, out, conf=conf, lang=lang, alphabet=alphabet, language=language))
