"""The `transcribe` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.runtime.errors import XlkaldiError


def transcribe(
    model: options.Model,
    inputs: Annotated[list[Path], Argument(metavar="AUDIO_OR_CORPUS...", help="Audio files, folders or corpora.")],
    encoder: options.EncoderFolder = None,
    jobs: options.Jobs = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Print a line "id word word ..." for each utterance."""
    from xlkaldi.scoring import transcript_line

    parts = [xk.Corpus.read(path, encoding=encoding, channel=channel, allow_commands=allow_commands) for path in inputs]
    corpus = xk.Corpus((each for part in parts for each in part), parts[0].language, parts[0].origin)
    transcripts = xk.Recognizer.load(model, encoder).transcribe_corpus(corpus, jobs)
    for transcript in transcripts:
        print(transcript_line(transcript.id, [word.text for word in transcript.words]))
    if skipped := len(corpus) - len(transcripts):
        raise XlkaldiError(f"{skipped} of {len(corpus)} utterances could not be read; each is named above.")
