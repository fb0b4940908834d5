import threading

import pytest
import typer
from typer.testing import CliRunner

from xlkaldi.cli import steps
from xlkaldi.cli.main import app
from xlkaldi.cli.options import on_workers
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace


def invoke(command, *arguments):
    if not isinstance(command, typer.Typer):
        function, command = command, typer.Typer()
        command.command()(function)
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_jobs_sets_the_threads_of_the_commands_work():
    together = threading.Barrier(7)

    @on_workers()
    def command():
        with open_workspace() as workspace:
            print(len(set(workspace.map(lambda _: (together.wait(60), threading.get_ident())[1], range(21)))))

    assert invoke(command, "--jobs", 7).stdout == "7\n"


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (app, "train corpus --out model --cluster nowhere", "not an address"),
        (app, "lid identify lid audio --cluster nowhere --jobs 2", "not both"),
        (app, "source build corpus --out source --cluster no:where", "'no:where' is not an address"),
        (steps.train, "data lang exp --nj 2 --cluster nowhere", "not an address"),
        (steps.decode, "graph data out --cluster nowhere", "not an address"),
    ],
)
def test_a_bad_cluster_is_refused_before_any_input_is_read(command, arguments, message):
    with pytest.raises(InputError, match=message):
        invoke(command, *arguments.split())
