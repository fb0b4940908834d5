"""The command lines of the scripts in `steps_py/`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from xlkaldi.cli import options
from xlkaldi.cli.running import run
from xlkaldi.runtime.errors import InputError

Jobs = Annotated[int, Option(min=1, help="How many parts the alignments are written in, for the next stage.")]
NormVars = Annotated[bool, Option("--norm-vars", help="CMVN also divides by the standard deviation.")]
Size = Annotated[int, Option(min=0, help="Default: by the amount of speech.", show_default=False)]


def train(
    data: Path,
    lang: Path,
    exp: Path,
    until: Annotated[str, Option(help="The last stage: mono, tri, lda or sat.")] = "sat",
    ali_dir: Annotated[Path | None, Option(help="Start from these alignments, not from scratch.")] = None,
    nj: Jobs = 1,
    norm_vars: NormVars = False,
    num_leaves: Size = 0,
    num_gauss: Size = 0,
    seed: options.Seed = 0,
) -> None:
    """Train a GMM model on a recipe's own features."""
    from xlkaldi.recipe import steps

    shared = {"jobs": nj, "normalize_variance": norm_vars, "leaves": num_leaves, "gaussians": num_gauss, "seed": seed}
    steps.train(data, lang, exp, until=until, alignments=ali_dir, **shared)


def port(
    data: Path,
    lang: Path,
    exp: Path,
    source: Annotated[Path, Option(help="A source folder.")],
    method: Annotated[str, Option(help="bootstrap, or map with a source from build_source.py.")] = "bootstrap",
    nj: Jobs = 1,
    norm_vars: NormVars = False,
    num_leaves: Size = 0,
    num_gauss: Size = 0,
    seed: options.Seed = 0,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Train a speaker-adaptive model on a recipe's own features, borrowing from other languages."""
    from xlkaldi.recipe import steps

    shared = {"jobs": nj, "normalize_variance": norm_vars, "leaves": num_leaves, "gaussians": num_gauss, "seed": seed}
    steps.port(source, data, lang, exp, method=method, allow_commands=allow_commands, **shared)


def build_source(
    folders: Annotated[list[Path], Argument(metavar="DATA LANG [DATA LANG]...")],
    out: Path,
    norm_vars: NormVars = False,
    seed: options.Seed = 0,
) -> None:
    """Pool languages into a source on a recipe's own features."""
    from xlkaldi.recipe import steps

    if len(folders) % 2:
        raise InputError(folders[-1], "this data folder has no lang folder after it", "Give them in pairs")
    print(steps.build_source(list(zip(folders[::2], folders[1::2], strict=True)), out, norm_vars, seed))


def decode(
    graph: Path,
    data: Path,
    out: Annotated[Path, Argument(help="A folder inside the model's exp folder.")],
    lm_weight: Annotated[float | None, Option(min=1)] = None,
    word_penalty: float = 0.0,
) -> None:
    """Write OUT/hyp.txt, with fMLLR if the model has it."""
    from xlkaldi.recipe import steps

    steps.decode(graph, data, out, lm_weight, word_penalty)


def run_step(step: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(step)
    run(app)
