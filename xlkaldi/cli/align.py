"""The `align` command."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.runtime.errors import XlkaldiError


class Format(str, Enum):
    WORDS = "ctm"
    PHONES = "phone-ctm"


def align(
    model: options.Model,
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    output: Annotated[Format, Option("--format", help="Words or phones.")] = Format.WORDS,
    encoder: options.EncoderFolder = None,
    jobs: options.Jobs = None,
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Print a CTM line "id 1 start duration word" for each word, in seconds from the start of its utterance."""
    from xlkaldi.scoring import line_id

    speech = xk.Corpus.read(
        corpus, encoding=encoding, channel=channel, allow_commands=allow_commands, tiers=tiers, speakers=speakers
    )
    transcripts = xk.Recognizer.load(model, encoder).align(speech, jobs)
    for transcript in transcripts:
        for part in transcript.words if output is Format.WORDS else transcript.phones:
            print(f"{line_id(transcript.id)} 1 {part.start:.2f} {part.end - part.start:.2f} {part.text}")
    if skipped := len(speech) - len(transcripts):
        raise XlkaldiError(f"{skipped} of {len(speech)} utterances could not be aligned; see above.")
