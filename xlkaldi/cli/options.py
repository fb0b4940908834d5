"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CORPUS_HELP = "A table, a split list, a Kaldi data directory, or a folder of audio with transcripts."

Model = Annotated[Path, Argument(help="A folder made by `port` or `train`.")]
LexiconFile = Annotated[
    Path | None, Option("--lexicon", help="Words with their IPA phones. Default: lexicon.txt beside the corpus.")
]
Dev = Annotated[Path | None, Option(help="A corpus to tune and choose on. Default: hold some speech out.")]
Lm = Annotated[Path | None, Option(help="An ARPA language model. Default: a trigram of the transcripts.")]
Features = Annotated[
    str | None, Option(help="mfcc, plp, or an encoder's folder or Hugging Face name. Default: openai/whisper-small.")
]
Layer = Annotated[int | None, Option(help="The encoder's layer, from 1. Default: 60% of the way up.")]
EncoderFolder = Annotated[str | None, Option("--encoder", help="Where the model's encoder is now, if it has moved.")]
Pitch = Annotated[bool, Option("--pitch", help="Add pitch to MFCC or PLP.")]
Band = Annotated[str, Option(help="wide, telephone, or auto: telephone for 8 kHz audio.")]
Seed = Annotated[int, Option(min=0, help="The same input and seed give the same model.")]
Jobs = Annotated[int | None, Option(min=1, help="Worker threads. Default: one a core.")]
Encoding = Annotated[str, Option(help="The encoding of the text files.")]
Channel = Annotated[int | None, Option(min=0, help="The audio channel, from 0. Default: all, mixed.")]
AllowCommands = Annotated[bool, Option("--allow-commands", help="Run the pipes in a wav.scp.")]
