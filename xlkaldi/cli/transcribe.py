"""The `transcribe` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.graph import read_lm
from xlkaldi.cli.groups import CorpusOptions, claiming, grouped, on_workers
from xlkaldi.cli.inputs import read_each
from xlkaldi.corpus.formats import Format
from xlkaldi.runtime.errors import InputError, XlkaldiError


@claiming("lattices")
@on_workers()
@grouped()
def transcribe(
    model: options.Model,
    inputs: Annotated[list[Path], Argument(metavar="AUDIO_OR_CORPUS...", help="Audio files, folders or corpora.")],
    form: Annotated[Format | None, Option("--format", help='Default: kaldi, which is "id word word" lines.')] = None,
    out: Annotated[Path | None, Option(help="A folder for a file for each recording. Default: print.")] = None,
    add_to: Annotated[
        Path | None, Option(help="Your ELAN or Praat file, or a folder of them, to copy to --out with the new tiers.")
    ] = None,
    phones: Annotated[bool, Option("--phones", help="Give phones, which need spell no known word.")] = False,
    nbest: Annotated[int | None, Option(min=1, max=10_000, help="Print this many sentences, with their costs.")] = None,
    rescore: Annotated[Path | None, Option(help="A larger ARPA language model to choose among the sentences.")] = None,
    lattices: Annotated[Path | None, Option(help="A new file for a Kaldi archive of lattices.")] = None,
    lattice_beam: Annotated[
        float | None, Option(help="Keep sentences that cost up to this much more. Default: 5.")
    ] = None,
    encoder: options.EncoderFolder = None,
    *,
    reading: CorpusOptions,
) -> None:
    """Print a line "id word word ..." for each utterance, or write timed transcripts."""
    from xlkaldi.corpus.batch import Destination, joined, with_sound_audio
    from xlkaldi.runtime.ledger import check_new

    if lattices:
        check_new(lattices)
    if phones and (nbest or rescore or lattices):
        raise InputError("--phones", "--nbest, --rescore and --lattices work on words", "Leave those out, or this")
    as_lines = form in (None, Format.KALDI) and not out and not add_to
    if nbest and not as_lines:
        raise InputError("--nbest", "the list can only be printed", "Leave out --format, --out and --add-to")
    parts, unread = read_each(inputs, reading.read_recordings)
    corpus = joined(parts)
    destination = Destination(corpus, form, out, add_to, reading.encoding, phones)
    recognizer = xk.Recognizer.load(model, encoder)
    speech = with_sound_audio(destination.wanted)
    results: Sequence[Sequence[Any]]
    if not speech:
        results = []
    elif nbest or rescore or lattices:
        lm = read_lm(rescore, reading.encoding, recognizer.lexicon, recognizer.graph.grammar.slots) if rescore else None
        found = recognizer.lattices(speech, beam=lattice_beam)
        found = xk.rescore(found, lm) if lm else found
        if lattices:
            xk.write_lattices(found, lattices)
        results = [lattice.nbest(nbest or 1) for lattice in found]
    else:
        confidences = bool(form and form.has_confidences)
        heard = recognizer.transcribe_corpus(speech, confidences=confidences, phones=phones)
        results = [[transcript] for transcript in heard]
    if as_lines:
        _print_lines(results, with_costs=bool(nbest))
    else:
        destination.write(ranked[0] for ranked in results)
    failures = {
        "of the input files or rows could not be read": unread,
        f"of {len(corpus)} utterances could not be read": len(destination.wanted) - len(results),
        "of the outputs could not be written": destination.failures,
    }
    if problems := [f"{count} {problem}" for problem, count in failures.items() if count]:
        raise XlkaldiError(f"{', and '.join(problems)}; see above.")


def _print_lines(results: Sequence[Sequence[Any]], with_costs: bool) -> None:
    from xlkaldi.scoring.lines import line_id, transcript_line

    for ranked in results:
        for rank, each in enumerate(ranked, 1):
            if with_costs:
                costs = (f"{cost:.3f}" for cost in (each.cost, each.acoustic_cost, each.graph_cost))
                print(line_id(each.id), rank, *costs, each.text, sep="\t")
            else:
                print(transcript_line(each.id, [word.text for word in each.words]))
