"""The command lines of the scripts in `steps_py/`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.adapt import Method, check_apart
from xlkaldi.cli.inputs import split_languages
from xlkaldi.cli.options import claiming, on_workers
from xlkaldi.cli.phones import (
    Adaptation,
    Codas,
    MinCount,
    Onsets,
    SourcePhones,
    check_outputs,
    split_clusters,
    write_outputs,
)
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.running import run

Jobs = Annotated[int, Option(min=1, help="How many parts the alignments are written in, for the next stage.")]
NormVars = Annotated[
    bool | None,
    Option(help="Whether CMVN divides by the standard deviation. Default: as in --ali-dir or --source, or else not."),
]
Size = Annotated[int | None, Option(min=1, help="Default: by the amount of speech.")]


@claiming("exp")
@on_workers(without=["jobs"])
def train(
    data: Path,
    lang: Path,
    exp: Path,
    until: Annotated[str, Option(help="The last stage: mono, tri, lda or sat.")] = "sat",
    ali_dir: Annotated[Path | None, Option(help="Start from these alignments, not from scratch.")] = None,
    nj: Jobs = 1,
    norm_vars: NormVars = None,
    num_leaves: Size = None,
    num_gauss: Size = None,
    seed: options.Seed = 0,
) -> None:
    """Train a GMM model on a recipe's own features."""
    from xlkaldi.recipe import training as step
    from xlkaldi.recipe.training import StepOptions

    step.train(data, lang, exp, StepOptions(nj, norm_vars, num_leaves, num_gauss, seed), until, ali_dir)


@claiming("exp")
@on_workers(without=["jobs"])
def port(
    data: Path,
    lang: Path,
    exp: Path,
    source: Annotated[Path, Option(help="A source folder.")],
    method: Annotated[
        str, Option(help="bootstrap or, with a source from build_source.py, any of `port`'s.")
    ] = "bootstrap",
    phone_map: options.MapChoice = None,
    languages: options.Languages = None,
    nj: Jobs = 1,
    norm_vars: NormVars = None,
    num_leaves: Size = None,
    num_gauss: Size = None,
    seed: options.Seed = 0,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Train a speaker-adaptive model on a recipe's own features, borrowing from other languages."""
    from xlkaldi.recipe import training as step
    from xlkaldi.recipe.training import StepOptions
    from xlkaldi.transfer.maps.methods import MapRequest

    settings = StepOptions(nj, norm_vars, num_leaves, num_gauss, seed)
    step.port(
        data, lang, exp, settings, _read_source(source, languages), method, allow_commands, MapRequest.parse(phone_map)
    )


@claiming("exp")
@on_workers(without=["jobs"])
def adapt(
    data: Path,
    lang: Path,
    prior: Annotated[Path, Argument(help="An exp folder from these scripts.")],
    exp: Path,
    method: Method = "map",
    nj: Jobs = 1,
) -> None:
    """Adapt the model in PRIOR to a recipe's speech."""
    from xlkaldi.recipe import training as step

    check_apart(prior, exp)
    step.adapt(data, lang, prior, exp, method, nj)


@claiming("out", "heat_map")
@on_workers(without=["jobs"])
def map_phones(
    data: Path,
    lang: Path,
    source: Annotated[Path, Option(help="A source folder.")],
    method: options.MapMethod = None,
    languages: options.Languages = None,
    out: options.MapTable = None,
    heat_map: options.HeatMap = None,
    mean_weight: options.MeanWeight = 0.5,
    adapt: options.Adapt = True,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Map a recipe's phones to a source's, as a table that port.py --map takes back."""
    from xlkaldi.recipe import pronunciations as step
    from xlkaldi.transfer.maps.methods import MapRequest

    check_outputs(out, heat_map)
    request = MapRequest.parse(method, mean_weight)
    write_outputs(
        step.map_phones(data, lang, _read_source(source, languages), request, adapt, allow_commands), out, heat_map
    )


@claiming("out")
@on_workers(without=["jobs"])
def pron(
    data: Path,
    dev: Annotated[Path, Argument(help="A data folder of other speech, which must bear out each change.")],
    lang: Path,
    out: Annotated[Path, Argument(help="A new file for the revised lexicon.")],
    source: Annotated[Path, Option(help="A source folder.")],
    source_phones: SourcePhones = False,
    phone_map: options.MapChoice = None,
    languages: options.Languages = None,
    adaptation: Adaptation = None,
    min_count: MinCount = None,
    onsets: Onsets = None,
    codas: Codas = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Find the syllables that are not said as the lexicon has them. Print the changes, and write the new lexicon."""
    from xlkaldi.porting.pronouncing import PronRequest
    from xlkaldi.recipe import pronunciations as step
    from xlkaldi.transfer.maps.methods import MapRequest

    check_outputs(out, None)
    request = PronRequest(source_phones, adaptation, min_count, split_clusters(onsets), split_clusters(codas))
    restricted, mapping = _read_source(source, languages), MapRequest.parse(phone_map)
    print(step.pron(data, dev, lang, out, restricted, request, mapping, allow_commands))


def _read_source(folder: Path, languages: str | None) -> "xk.Source":
    source, chosen = xk.Source.read(folder), split_languages(languages)
    return source.restricted_to(chosen) if chosen else source


@claiming("out")
@on_workers(without=["jobs"])
def build_source(
    folders: Annotated[list[Path], Argument(metavar="DATA LANG [DATA LANG]...")],
    out: Path,
    norm_vars: Annotated[bool, Option("--norm-vars", help="CMVN divides by the standard deviation.")] = False,
    seed: options.Seed = 0,
) -> None:
    """Pool languages into a source on a recipe's own features."""
    from xlkaldi.recipe import training as step

    if len(folders) % 2:
        raise InputError(folders[-1], "this data folder has no lang folder after it", "Give them in pairs")
    print(step.build_source(list(zip(folders[::2], folders[1::2], strict=True)), out, norm_vars, seed))


@claiming("out")
@on_workers(without=["jobs"])
def decode(
    graph: Path,
    data: Path,
    out: Annotated[Path, Argument(help="A folder inside the model's exp folder.")],
    lm_weight: Annotated[float | None, Option(min=1, help="The inverse of the acoustic scale.")] = None,
    word_penalty: Annotated[float, Option(help="Added to the cost of each word.")] = 0.0,
) -> None:
    """Write OUT/hyp.txt, with fMLLR if the model has it."""
    from xlkaldi.recipe import decode as step

    if not math.isfinite(word_penalty + (lm_weight or 0)):
        raise InputError("--lm-weight and --word-penalty", "these must be finite", "Give numbers such as 13 and 0")
    step.decode(graph, data, out, lm_weight, word_penalty)


def run_step(step: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(step)
    run(app)
