"""The `transcribe` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.graph import read_lm
from xlkaldi.runtime.errors import InputError, XlkaldiError


def transcribe(
    model: options.Model,
    inputs: Annotated[list[Path], Argument(metavar="AUDIO_OR_CORPUS...", help="Audio files, folders or corpora.")],
    nbest: Annotated[int | None, Option(min=1, max=10_000, help="Print this many sentences, with their costs.")] = None,
    rescore: Annotated[Path | None, Option(help="A larger ARPA language model to choose among the sentences.")] = None,
    lattices: Annotated[Path | None, Option(help="A new file for a Kaldi archive of lattices.")] = None,
    lattice_beam: Annotated[
        float | None, Option(help="Keep sentences that cost up to this much more. Default: 5.")
    ] = None,
    encoder: options.EncoderFolder = None,
    jobs: options.Jobs = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Print a line "id word word ..." for each utterance."""
    from xlkaldi.scoring.lines import line_id, transcript_line

    if lattices and lattices.exists():
        raise InputError(lattices, "this exists already", "Delete it, or choose another name")
    parts = [xk.Corpus.read(path, encoding=encoding, channel=channel, allow_commands=allow_commands) for path in inputs]
    corpus = xk.Corpus((each for part in parts for each in part), parts[0].language, parts[0].origin)
    recognizer = xk.Recognizer.load(model, encoder)
    results: Sequence[Sequence[Any]]
    if nbest or rescore or lattices:
        lm = read_lm(rescore, encoding, recognizer.lexicon, recognizer.graph.grammar.slots) if rescore else None
        found = recognizer.lattices(corpus, jobs, lattice_beam)
        found = xk.rescore(found, lm) if lm else found
        if lattices:
            xk.write_lattices(found, lattices)
        results = [lattice.nbest(nbest or 1) for lattice in found]
    else:
        results = [[transcript] for transcript in recognizer.transcribe_corpus(corpus, jobs)]
    for ranked in results:
        for rank, each in enumerate(ranked, 1):
            if nbest:
                costs = (f"{cost:.3f}" for cost in (each.cost, each.acoustic_cost, each.graph_cost))
                print(line_id(each.id), rank, *costs, each.text, sep="\t")
            else:
                print(transcript_line(each.id, [word.text for word in each.words]))
    if skipped := len(corpus) - len(results):
        raise XlkaldiError(f"{skipped} of {len(corpus)} utterances could not be read; each is named above.")
