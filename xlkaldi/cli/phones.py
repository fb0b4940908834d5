"""The commands that study a language's phones: `map` and `pron`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import Guessing, read_inputs, read_map_choice, split_languages
from xlkaldi.cli.options import CorpusOptions, claiming, grouped, on_workers
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import check_new, output_file

if TYPE_CHECKING:
    from xlkaldi.transfer.phone_map import PhoneMap

SourcePhones = Annotated[
    bool, Option("--source-phones", help="Write the lexicon in the source's phones. Default: correct it in its own.")
]
Adaptation = Annotated[
    str | None, Option("--adapt", help="With --source-phones: first adapt the source's model, by map or mllr, say.")
]
MinCount = Annotated[
    int | None, Option(min=1, help="The fewest instances of a syllable. Default: 10, or 20 with --source-phones.")
]
Onsets = Annotated[str | None, Option(help='All legal onsets, as in "p, t, p l". Default: learn them.')]
Codas = Annotated[str | None, Option(help='All legal codas, as in "n, s, n s". Default: learn them.')]


@claiming("out", "heat_map")
@on_workers()
@grouped()
def map_phones(
    corpus: Annotated[Path | None, Argument(help=f"{options.CORPUS_HELP} With none, give --lexicon.")] = None,
    method: options.MapMethod = None,
    source: options.SourceFolder = None,
    languages: options.Languages = None,
    lexicon: options.AnyLexicon = None,
    spelling: options.Spelling = None,
    alphabet: options.Alphabet = "ipa",
    out: options.MapTable = None,
    heat_map: options.HeatMap = None,
    mean_weight: options.MeanWeight = 0.5,
    adapt: options.Adapt = True,
    features: Annotated[str | None, Option(help="mfcc, for the built-in source that needs no encoder.")] = None,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    *,
    reading: CorpusOptions,
) -> None:
    """Show which sounds of other languages stand in for yours, as a table that `port --map` takes back."""
    check_outputs(out, heat_map)
    inputs = read_inputs(corpus, lexicon, alphabet=alphabet, guessing=Guessing(spelling), **vars(reading))
    phone_map = xk.map_phones(
        inputs["corpus"],
        inputs["lexicon"],
        spelling=inputs["spelling"],
        words=inputs["words"],
        method=method,
        source=xk.Source.read(source) if source else None,
        languages=split_languages(languages),
        mean_weight=mean_weight,
        adapt=adapt,
        features=features,
        band=band,
        seed=seed,
    )
    write_outputs(phone_map, out, heat_map)


def check_outputs(table: Path | None, picture: Path | None) -> None:
    """A table is made to be edited, so none is ever replaced."""
    if picture and (picture.suffix.lower() != ".svg" or picture == table):
        raise InputError(picture, "the heat map is an SVG file of its own", "Give a name that ends in .svg")
    for path in filter(None, (table, picture)):
        check_new(path)


def write_outputs(phone_map: "PhoneMap", table: Path | None, picture: Path | None) -> None:
    from xlkaldi.report.plots import heat_map
    from xlkaldi.transfer.phone_map import format_table

    if picture:
        with output_file(picture) as partial:
            partial.write_text(heat_map(phone_map), "utf-8")
    if table:
        with output_file(table) as partial:
            # The mark tells spreadsheets that the IPA is in UTF-8.
            partial.write_text(format_table(phone_map), "utf-8-sig")
    else:
        print(format_table(phone_map), end="")


@claiming("out")
@on_workers()
@grouped()
def pron(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    out: Annotated[Path, Option(help="A new file for the revised lexicon.")],
    lexicon: options.LexiconFile = None,
    dev: options.Dev = None,
    source_phones: SourcePhones = False,
    source: options.SourceFolder = None,
    languages: options.Languages = None,
    phone_map: options.MapChoice = None,
    adaptation: Adaptation = None,
    min_count: MinCount = None,
    onsets: Onsets = None,
    codas: Codas = None,
    alphabet: options.Alphabet = "ipa",
    features: options.Features = None,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    *,
    reading: CorpusOptions,
) -> None:
    """Find the syllables that are not said as the lexicon has them. Print the changes, and write the new lexicon."""
    check_outputs(out, None)
    inputs = read_inputs(corpus, lexicon, dev, alphabet=alphabet, **vars(reading))
    revision = xk.search_pronunciations(
        inputs["corpus"],
        inputs["lexicon"],
        dev=inputs["dev"],
        source_phones=source_phones,
        source=xk.Source.read(source) if source else None,
        languages=split_languages(languages),
        phone_map=read_map_choice(phone_map, reading.encoding),
        adaptation=adaptation,
        min_count=min_count,
        onsets=split_clusters(onsets),
        codas=split_clusters(codas),
        features=features,
        band=band,
        seed=seed,
    )
    revision.lexicon.write(out)
    print(revision)


def split_clusters(option: str | None) -> list[str] | None:
    return None if option is None else option.split(",")
