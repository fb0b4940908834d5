"""The `lid` commands."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import read_each, read_languages
from xlkaldi.cli.options import CorpusOptions, claiming, command_group, grouped, on_workers
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.ledger import check_new, output_file

app = command_group("Tell which language is spoken.")


@app.command()
@claiming("out")
@on_workers()
@grouped(without=["speakers"])
def train(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Each of one language. No text is needed.")],
    out: Annotated[Path, Option(help="The identifier's folder to write.")],
    languages: Annotated[
        list[str] | None, Option("--language", help="Give it once for each corpus. Default: their folders' names.")
    ] = None,
    systems: Annotated[
        list[str] | None,
        Option("--system", help="Repeat it to fuse several; see docs/lid-systems.md. Default: encoder."),
    ] = None,
    source: options.SourceFolder = None,
    features: options.Features = None,
    layer: options.Layer = None,
    seed: options.Seed = 0,
    *,
    reading: CorpusOptions,
) -> None:
    """Learn languages from recordings of each."""
    from xlkaldi.lid.identifier import IDENTIFIER_FOLDER

    IDENTIFIER_FOLDER.check_writable(out)
    identifier = xk.lid.train(
        read_languages(corpora, languages, reading.read),
        systems=systems,
        source=xk.Source.read(source) if source else None,
        features=features,
        layer=layer,
        seed=seed,
    )
    identifier.save(out)
    print(identifier)


@app.command()
@on_workers()
@grouped()
def identify(
    folder: Annotated[Path, Argument(metavar="LID", help="A folder made by `lid train`.")],
    inputs: Annotated[list[Path], Argument(metavar="AUDIO_OR_CORPUS...", help="Audio files, folders or corpora.")],
    stretches: Annotated[
        bool, Option("--stretches", help="Print a line for each stretch of one language, with its start and end.")
    ] = False,
    others: Annotated[
        float | None, Option(help="The share of speech that you expect in other languages, from 0. Default: 0.3.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON lines, with every language's probability.")] = False,
    encoder: options.EncoderFolder = None,
    *,
    reading: CorpusOptions,
) -> None:
    """Print a line "id<TAB>language<TAB>probability" for each utterance. The language may be "none"."""
    from xlkaldi.corpus.batch import joined
    from xlkaldi.lid.identifier import NONE, OTHERS

    identifier = xk.lid.Identifier.load(folder, encoder)
    parts, unread = read_each(inputs, reading.read_recordings)
    corpus, answered = joined(parts), set()
    for each in identifier.answers(corpus, others=OTHERS if others is None else others, stretches=stretches):
        answered.add(each.id)
        if as_json:
            print(json.dumps(asdict(each), ensure_ascii=False), flush=True)
        else:
            times = (f"{each.start:.2f}", f"{each.end:.2f}") if stretches else ()
            print(each.id, each.language or NONE, f"{each.probability:.3f}", *times, sep="\t", flush=True)
    failures = {"of the input files or rows": unread, f"of {len(corpus)} utterances": len(corpus) - len(answered)}
    if problems := [f"{count} {what}" for what, count in failures.items() if count]:
        raise XlkaldiError(f"{' and '.join(problems)} could not be read; see above.")


@app.command()
@claiming("det", "heat_map")
@on_workers()
@grouped(without=["speakers"])
def evaluate(
    folder: Annotated[Path, Argument(metavar="LID", help="A folder made by `lid train`.")],
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Each of one language, from new speakers.")],
    languages: Annotated[
        list[str] | None, Option("--language", help="Give it once for each corpus. Default: their folders' names.")
    ] = None,
    others: Annotated[float | None, Option(help="As for `lid identify`.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    det: Annotated[Path | None, Option(help="A new SVG file for the DET curve.")] = None,
    heat_map: Annotated[Path | None, Option(help="A new SVG file for a picture of the confusions.")] = None,
    encoder: options.EncoderFolder = None,
    *,
    reading: CorpusOptions,
) -> None:
    """Print accuracy, EER, Cavg and confusions. For a language that LID lacks, the right answer is "none"."""
    from xlkaldi.corpus.utterance import clean_id
    from xlkaldi.lid import evaluation
    from xlkaldi.lid.identifier import OTHERS, Identifier
    from xlkaldi.report.plots import confusion_plot, det_plot

    _check_pictures(det, heat_map)
    identifier = Identifier.load(folder, encoder)
    given = read_languages(corpora, languages, reading.read)
    if det and not any(clean_id(corpus.language) in identifier.languages for corpus in given):
        fix = f"Give a corpus of {' or '.join(identifier.languages)}, or name its language with --language"
        raise InputError("--det", "a DET curve needs speech in a language that the identifier knows", fix)
    result = evaluation.evaluate(identifier, given, others=OTHERS if others is None else others)
    print(json.dumps(result.to_json(), indent=2, ensure_ascii=False) if as_json else result)
    if det:
        _write(det, det_plot({"Detection error trade-off": {"all languages": result.det_points()}}))
    if heat_map:
        _write(heat_map, confusion_plot(result))


def _check_pictures(det: Path | None, heat_map: Path | None) -> None:
    for path in filter(None, (det, heat_map)):
        if path.suffix.lower() != ".svg" or det == heat_map:
            raise InputError(path, "each picture is an SVG file of its own", "Give a new name that ends in .svg")
        check_new(path)


def _write(path: Path, svg: str) -> None:
    with output_file(path) as partial:
        partial.write_text(svg, "utf-8")
