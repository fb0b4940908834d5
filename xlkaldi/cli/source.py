"""The `source` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import read_inputs

app = typer.Typer(help="Models of other languages to borrow from.", no_args_is_help=True)


@app.command("build")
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
    read = [read_inputs(path, None, None, None, encoding, channel, allow_commands) for path in corpora]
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
