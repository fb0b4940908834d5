"""The `xlkaldi` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import typer

from xlkaldi.cli import cache, g2p, lid, lm, source, training, transcribe
from xlkaldi.cli.adapt import adapt
from xlkaldi.cli.align import align
from xlkaldi.cli.check import check
from xlkaldi.cli.doctor import doctor
from xlkaldi.cli.graph import graph
from xlkaldi.cli.map import map_phones
from xlkaldi.cli.pron import pron
from xlkaldi.cli.running import run
from xlkaldi.cli.score import score

app = typer.Typer(
    help="A speech recogniser for a new language from minutes of transcribed speech.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (training.port, training.train, adapt, graph, transcribe.transcribe, align, score, doctor):
    app.command()(command)
app.command("map")(map_phones)
app.command()(pron)
app.command()(check)

app.add_typer(source.app, name="source")
app.add_typer(lm.app, name="lm")
app.add_typer(g2p.app, name="g2p")
app.add_typer(lid.app, name="lid")

cache_app = typer.Typer(help="Cached features.", no_args_is_help=True)
cache_app.command()(cache.clear)
app.add_typer(cache_app, name="cache")


def main() -> None:
    run(lambda: app(prog_name="xlkaldi"))
