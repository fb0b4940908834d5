"""Lists of options that several commands share. Typer reads a function's signature, so decorators add to that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, is_dataclass, replace
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.runtime.claims import claim
from xlkaldi.runtime.errors import InputError

Command = Callable[..., None]


@dataclass(frozen=True)
class CorpusOptions:
    tiers: options.Tiers = None
    speakers: options.Speakers = None
    encoding: options.Encoding = "utf-8"
    channel: options.Channel = None
    allow_commands: options.AllowCommands = False

    def read(self, path: Path, **more: Any) -> "xk.Corpus":
        return xk.Corpus.read(path, **vars(self), **more)

    def read_dev(self, path: Path | None, **more: Any) -> "xk.Corpus | None":
        """Speakers are chosen only in the main corpus."""
        return replace(self, speakers=None).read(path, **more) if path else None

    def read_recordings(self, path: Path, **more: Any) -> "xk.Corpus":
        """A folder means its whole recordings, unless a tier's stretches are asked for."""
        return self.read(path, annotations=bool(self.tiers), **more)


def grouped(without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """An option for each field of the command's dataclass parameters."""

    def decorate(command: Command) -> Command:
        own = signature(command).parameters
        groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
        members = {name: [each for each in _parameters(groups[name]) if each.name not in without] for name in groups}

        @wraps(command)
        def call(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{each.name: given.pop(each.name) for each in members[name]})
            command(**given)

        return _taking(call, [each for name in own for each in members.get(name, [own[name]])])

    return decorate


@contextmanager
def chosen_workers(jobs: options.Jobs = None, cluster: options.Cluster = None) -> Iterator[None]:
    from xlkaldi.runtime.workspace import default_workers

    if jobs and cluster is not None:
        raise InputError("--jobs", "a cluster has its own number of threads", "Give this or --cluster, not both")
    with default_workers(jobs or cluster):
        yield


def on_workers(without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Adds --jobs and --cluster, which choose the workers of all that the command does."""
    added = [each for each in _parameters(chosen_workers) if each.name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            with chosen_workers(**{each.name: given.pop(each.name) for each in added}):
                command(**given)

        return _taking(call, _parameters(command) + added)

    return decorate


def claiming(*outputs: str) -> Callable[[Command], Command]:
    """While the command runs, any other is refused the paths in the parameters named `outputs`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            with ExitStack() as stack:
                for path in filter(None, map(given.get, outputs)):
                    stack.enter_context(claim(path))
                command(**given)

        return _taking(call, _parameters(command))

    return decorate


def _parameters(function: Callable) -> list[Parameter]:
    return list(signature(function).parameters.values())


def _taking(function: Any, parameters: Sequence[Parameter]) -> Command:
    function.__signature__ = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function
