"""The commands that train: `port` and `train`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import Guessing, read_inputs, read_map_choice, split_languages

if TYPE_CHECKING:
    from collections.abc import Callable

ModelFolder = Annotated[Path, Option("--out", help="The model folder to write.")]


def port(
    out: ModelFolder,
    corpus: Annotated[Path | None, Argument(help=f"{options.CORPUS_HELP} With none, give --text.")] = None,
    source: options.SourceFolder = None,
    languages: options.Languages = None,
    phone_map: options.MapChoice = None,
    lexicon: options.AnyLexicon = None,
    words: options.WordLists = None,
    spelling: options.Spelling = None,
    language: options.Language = None,
    alphabet: options.Alphabet = "ipa",
    dev: options.Dev = None,
    lm: options.Lm = None,
    text: options.Texts = None,
    method: Annotated[str, Option(help="auto, bootstrap, sce, pdts, ts-ctm, or another in docs/methods.md.")] = "auto",
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    network: options.Network = None,
    pieces: options.Pieces = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Make a recogniser for a new language, borrowing from others."""
    files = (corpus, lexicon, dev, lm, encoding, channel, allow_commands, alphabet, text or ())
    inputs = read_inputs(
        *files, guessing=Guessing(spelling, words or ()), language=language, tiers=tiers, speakers=speakers
    )
    inputs |= {"features": features, "layer": layer, "pitch": pitch, "band": band, "seed": seed, "workers": jobs}
    inputs |= {
        "language": language,
        "languages": split_languages(languages),
        "phone_map": read_map_choice(phone_map, encoding),
    }
    _make(
        partial(
            xk.port,
            **inputs,
            method=method,
            network=network,
            pieces=pieces,
            source=xk.Source.read(source) if source else None,
        ),
        out,
    )


def train(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    out: ModelFolder,
    lexicon: options.AnyLexicon = None,
    words: options.WordLists = None,
    spelling: options.Spelling = None,
    language: options.Language = None,
    alphabet: options.Alphabet = "ipa",
    dev: options.Dev = None,
    lm: options.Lm = None,
    text: options.Texts = None,
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    network: options.Network = None,
    pieces: options.Pieces = True,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Make a recogniser from the language's own speech alone."""
    files = (corpus, lexicon, dev, lm, encoding, channel, allow_commands, alphabet, text or ())
    inputs = read_inputs(
        *files, guessing=Guessing(spelling, words or ()), language=language, tiers=tiers, speakers=speakers
    )
    inputs |= {"features": features, "layer": layer, "pitch": pitch, "band": band, "seed": seed, "workers": jobs}
    _make(partial(xk.train, **inputs, network=network, pieces=pieces), out)


def _make(build: "Callable[[], xk.Recognizer]", out: Path) -> None:
    from xlkaldi.decoding.recognizer import MODEL_FOLDER
    from xlkaldi.decoding.suspects import write_suspects

    MODEL_FOLDER.check_writable(out)
    recognizer = build()
    recognizer.save(out)
    write_suspects(recognizer.suspects, out)
    print(recognizer.summary)
