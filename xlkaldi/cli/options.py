"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CORPUS_HELP = "A folder of audio with transcripts or annotations, an annotation file, a table, or see docs/inputs.md."

Model = Annotated[Path, Argument(help="A folder made by `port` or `train`.")]
LexiconFile = Annotated[
    Path | None, Option("--lexicon", help="Words with their IPA phones. Default: lexicon.txt beside the corpus.")
]
AnyLexicon = Annotated[
    Path | None,
    Option(
        "--lexicon",
        help="Some or all words with their IPA phones, a word list, a LIFT file, or none. Other words are guessed. "
        "Default: lexicon.txt beside the corpus, if there is one.",
    ),
]
WordLists = Annotated[
    list[Path] | None, Option("--words", help="A word list or LIFT file of more words to recognise. May be repeated.")
]
Spelling = Annotated[
    str | None, Option(help="How to say words that the lexicon lacks: a table of rules, or espeak:VOICE.")
]
Language = Annotated[
    str | None, Option(help="The language's code or English name, to spell numbers. Default: the corpus folder's name.")
]
Dev = Annotated[Path | None, Option(help="A corpus to tune and choose on. Default: hold some speech out.")]
Lm = Annotated[Path | None, Option(help="An ARPA language model. Default: a trigram of the transcripts.")]
Texts = Annotated[
    list[Path] | None, Option("--text", help="Running text in the language, for the language model. May be repeated.")
]
Features = Annotated[
    str | None, Option(help="mfcc, plp, or an encoder's folder or Hugging Face name. Default: openai/whisper-small.")
]
Layer = Annotated[int | None, Option(help="The encoder's layer, from 1. Default: about halfway up.")]
EncoderFolder = Annotated[str | None, Option("--encoder", help="Where the model's encoder is now, if it has moved.")]
Pitch = Annotated[bool, Option("--pitch", help="Add pitch to MFCC or PLP.")]
Band = Annotated[str, Option(help="wide, telephone, or auto: telephone for 8 kHz audio.")]
Network = Annotated[
    bool | None,
    Option("--network/--no-network", help="End with a small network. Default: with an encoder and 4 minutes or more."),
]
Pieces = Annotated[bool, Option(help="Spell new words from pieces, where dev prefers that to whole words.")]
Seed = Annotated[int, Option(min=0, help="The same input and seed give the same model.")]
Jobs = Annotated[int | None, Option(min=1, help="Worker threads. Default: one a core.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask scheduler at this address; see docs/cluster.md.")
]
Encoding = Annotated[str, Option(help="The encoding of the text files.")]
Channel = Annotated[int | None, Option(min=0, help="The audio channel, from 0. Default: all, mixed.")]
Tiers = Annotated[
    list[str] | None,
    Option("--tier", help="An ELAN or Praat tier of transcripts, or a pattern like 'tx@*'. May be repeated."),
]
Speakers = Annotated[
    list[str] | None, Option("--speaker", help="Take only this speaker of the corpus; may be a pattern, and repeated.")
]
AllowCommands = Annotated[bool, Option("--allow-commands", help="Run the pipes in a wav.scp.")]
Alphabet = Annotated[str, Option(help="The lexicon's phones: ipa, arpabet, xsampa, or opaque if names mean nothing.")]
SourceFolder = Annotated[
    Path | None, Option("--source", help="A folder made by `source build` or `import`. Default: the built-in one.")
]
Languages = Annotated[str | None, Option(help="The source's languages to take phones from, with commas. Default: all.")]

MapMethod = Annotated[
    str | None,
    Option(
        "--method",
        help="combined (the default with speech), knowledge, confusion, confusion-raw, confusion-string, "
        "confusion-two-pass, subphone, voting, bhattacharyya, mahalanobis, kl or symmetric-kl.",
    ),
]
MapChoice = Annotated[str | None, Option("--map", help="A table from `xlkaldi map`, or one of its methods.")]
MapTable = Annotated[Path | None, Option("--out", help="A new file for the table. Default: print it.")]
HeatMap = Annotated[Path | None, Option("--heat-map", help="A new SVG file for a picture of the scores.")]
MeanWeight = Annotated[float, Option(help="The mean term's share of the Bhattacharyya distance.")]
Adapt = Annotated[bool, Option(help="First move each speaker's cepstra towards the source's channel.")]
