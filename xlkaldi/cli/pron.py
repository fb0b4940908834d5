"""The `pron` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.groups import CorpusOptions, claiming, grouped, on_workers
from xlkaldi.cli.inputs import read_inputs, read_map_choice, split_languages
from xlkaldi.cli.map import check_outputs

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
