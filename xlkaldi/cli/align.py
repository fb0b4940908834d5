"""The `align` command."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.runtime.errors import InputError, XlkaldiError


class Format(str, Enum):
    WORDS = "ctm"
    PHONES = "phone-ctm"
    TEXTGRID = "textgrid"
    ELAN = "elan"


def align(
    model: options.Model,
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    output: Annotated[Format, Option("--format", help="Words, phones, or a tier of each.")] = Format.WORDS,
    out: Annotated[Path | None, Option(help="A folder for each recording's tiers. Default: print.")] = None,
    encoder: options.EncoderFolder = None,
    jobs: options.Jobs = None,
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Print a CTM line "id 1 start duration word" for each word, in seconds from the start of its utterance."""
    from xlkaldi.formats import names
    from xlkaldi.formats.destination import Destination
    from xlkaldi.scoring import line_id

    as_tiers = output in (Format.TEXTGRID, Format.ELAN)
    if out and not as_tiers:
        raise InputError("--out", "CTM lines are printed", "Leave it out, or give --format textgrid or elan")
    speech = xk.Corpus.read(
        corpus, encoding=encoding, channel=channel, allow_commands=allow_commands, tiers=tiers, speakers=speakers
    )
    destination = Destination(speech, names.Format(output.value), out) if as_tiers else None
    speech = destination.wanted if destination else speech
    transcripts = xk.Recognizer.load(model, encoder).align(speech, jobs) if speech else []
    if destination:
        destination.write(transcripts, recognised=False)
    for transcript in [] if destination else transcripts:
        for part in transcript.words if output is Format.WORDS else transcript.phones:
            print(f"{line_id(transcript.id)} 1 {part.start:.2f} {part.end - part.start:.2f} {part.text}")
    if skipped := len(speech) - len(transcripts):
        raise XlkaldiError(f"{skipped} of {len(speech)} utterances could not be aligned; see above.")
    if destination and destination.failures:
        raise XlkaldiError(f"{destination.failures} of the outputs could not be written; see above.")
