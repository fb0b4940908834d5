"""The `source` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import read_inputs, split_languages
from xlkaldi.cli.options import CorpusOptions, claiming, command_group, grouped, on_workers
from xlkaldi.runtime.errors import InputError

app = command_group("Models of other languages to borrow from.")


@app.command("import")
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


@app.command("build")
@claiming("out")
@on_workers()
@grouped()
def build_source(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Each with its lexicon.txt beside it.")],
    out: Annotated[Path, Option(help="The source folder to write.")],
    pooling: Annotated[
        str, Option(help="mix: one model a symbol; tag: the tree may ask the language; separate: one a language.")
    ] = "mix",
    cluster_by: Annotated[
        str | None, Option(help="agglomerative or tree: phones that sound alike share roots.")
    ] = None,
    clusters: Annotated[int | None, Option(help="How many clusters --cluster-by makes.")] = None,
    frames: Annotated[bool, Option(help="Keep the aligned frames, or only parameters.")] = True,
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    alphabet: options.Alphabet = "ipa",
    *,
    reading: CorpusOptions,
) -> None:
    """Pool languages into a source that `port` can borrow from."""
    read = [read_inputs(path, alphabet=alphabet, **vars(reading)) for path in corpora]
    source = xk.build_source(
        [(inputs["corpus"], inputs["lexicon"]) for inputs in read],
        out,
        pooling=pooling,
        cluster_by=cluster_by,
        clusters=clusters,
        keep_frames=frames,
        features=features,
        layer=layer,
        pitch=pitch,
        band=band,
        seed=seed,
    )
    print(source)


@app.command("cluster")
def cluster_phones(
    clusters: Annotated[int, Option(help="How many clusters to make.")],
    source: Annotated[Path | None, Argument(help="A source folder. Default: the built-in one.")] = None,
    method: Annotated[
        str, Option(help="agglomerative, or tree: by phonetic and language questions.")
    ] = "agglomerative",
    languages: options.Languages = None,
) -> None:
    """Group the phones of a source's languages by sound, and print a cluster a line."""
    for members in xk.cluster_phones(_read_source(source, languages), clusters, method):
        print(*members)


@app.command("coverage")
@grouped(without=["channel"])
def coverage(
    target: Annotated[Path, Argument(metavar="LEXICON_OR_CORPUS", help="The target language.")],
    source: options.SourceFolder = None,
    languages: options.Languages = None,
    lexicon: options.LexiconFile = None,
    alphabet: options.Alphabet = "ipa",
    *,
    reading: CorpusOptions,
) -> None:
    """Rank a source's languages by the percentage of the target's phones and triphones that they have."""
    if lexicon or _is_corpus(target, reading.encoding):
        inputs = read_inputs(target, lexicon, alphabet=alphabet, **vars(reading))
    else:
        inputs = {"corpus": None, "lexicon": xk.Lexicon.read(target, reading.encoding, alphabet)}
    rows = xk.coverage(inputs["lexicon"], inputs["corpus"], _read_source(source, languages))
    columns = 3 if inputs["corpus"] is None else 5
    print(*rows[0]._fields[:columns], sep="\t")
    for row in rows:
        print(row.language, *("-" if share is None else f"{100 * share:.1f}" for share in row[1:columns]), sep="\t")


def _read_source(folder: Path | None, languages: str | None) -> "xk.Source":
    source, chosen = xk.Source.read(folder) if folder else xk.Source.read_default(), split_languages(languages)
    return source if chosen is None else source.restricted_to(chosen)


def _is_corpus(path: Path, encoding: str) -> bool:
    from xlkaldi.corpus.layout import is_corpus
    from xlkaldi.corpus.reading import Reading
    from xlkaldi.corpus.table import read_table

    if is_corpus(path):
        return True
    # Lexicons and corpora are both tables, but only a corpus has audio and text columns.
    try:
        return any(each.words for each in read_table(path, Reading(encoding)))
    except InputError:
        return False
