"""The commands that train: `port`, `train` and `source build`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.runtime.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

ModelFolder = Annotated[Path, Option("--out", help="The model folder to write.")]


def port(
    out: ModelFolder,
    corpus: Annotated[Path | None, Argument(help=f"{options.CORPUS_HELP} With none, give --lexicon and --lm.")] = None,
    source: Annotated[Path | None, Option(help="A folder made by `source build`. Default: the built-in one.")] = None,
    lexicon: options.LexiconFile = None,
    dev: options.Dev = None,
    lm: options.Lm = None,
    method: Annotated[str, Option(help="bootstrap, map, or auto: the better on dev.")] = "auto",
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Make a recogniser for a new language, borrowing from others."""
    inputs = _read_inputs(corpus, lexicon, dev, lm, encoding, channel, allow_commands)
    inputs |= {"features": features, "layer": layer, "pitch": pitch, "band": band, "seed": seed, "workers": jobs}
    _make(partial(xk.port, **inputs, method=method, source=xk.Source.read(source) if source else None), out)


def train(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    out: ModelFolder,
    lexicon: options.LexiconFile = None,
    dev: options.Dev = None,
    lm: options.Lm = None,
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Make a recogniser from the language's own speech alone."""
    inputs = _read_inputs(corpus, lexicon, dev, lm, encoding, channel, allow_commands)
    _make(
        partial(xk.train, **inputs, features=features, layer=layer, pitch=pitch, band=band, seed=seed, workers=jobs),
        out,
    )


def build_source(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Each with its lexicon.txt beside it.")],
    out: Annotated[Path, Option(help="The source folder to write.")],
    frames: Annotated[bool, Option(help="Keep the aligned frames, or only parameters.")] = True,
    features: options.Features = None,
    layer: options.Layer = None,
    pitch: options.Pitch = False,
    band: options.Band = "auto",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Pool languages into a source that `port` can borrow from."""
    read = [_read_inputs(path, None, None, None, encoding, channel, allow_commands) for path in corpora]
    languages = [(inputs["corpus"], inputs["lexicon"]) for inputs in read]
    print(
        xk.build_source(
            languages,
            out,
            keep_frames=frames,
            features=features,
            layer=layer,
            pitch=pitch,
            band=band,
            seed=seed,
            workers=jobs,
        )
    )


def _read_inputs(
    corpus: Path | None,
    lexicon: Path | None,
    dev: Path | None,
    lm: Path | None,
    encoding: str,
    channel: int | None,
    allow_commands: bool,
) -> dict[str, Any]:
    read_corpus = partial(xk.Corpus.read, encoding=encoding, channel=channel, allow_commands=allow_commands)
    speech = read_corpus(corpus) if corpus else None
    if lexicon is None:
        if speech is None:
            raise InputError(
                "--lexicon", "there is neither a corpus nor a lexicon", "Give a corpus, or --lexicon and --lm"
            )
        lexicon = speech.folder / "lexicon.txt"
    if not lexicon.exists():
        fix = "Put one there, with a word and its phones on each line; `port` and `train` also take --lexicon"
        raise InputError(lexicon, "there is no lexicon", fix)
    return {
        "corpus": speech,
        "lexicon": xk.Lexicon.read(lexicon, encoding),
        "dev": read_corpus(dev) if dev else None,
        "lm": xk.LanguageModel.read(lm, encoding) if lm else None,
    }


def _make(build: "Callable[[], xk.Recognizer]", out: Path) -> None:
    from xlkaldi.decoding.recognizer import MODEL_FOLDER

    MODEL_FOLDER.check_writable(out)
    recognizer = build()
    recognizer.save(out)
    print(recognizer.summary)
