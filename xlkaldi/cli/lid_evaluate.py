"""The `lid evaluate` command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from xlkaldi.cli import options
from xlkaldi.cli.groups import CorpusOptions, claiming, grouped, on_workers
from xlkaldi.cli.inputs import read_languages
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import check_new, output_file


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
    from xlkaldi.report.lid_plots import confusion_plot, det_plot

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
