"""The exceptions that users see, and the names of parameters in their messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# A message carries both of a parameter's names, between two of Unicode's noncharacters, until it is shown. So it may
# be a constant, or come from a cluster's worker, which can't know who will read it.
_PARAMETER = re.compile("\ufdd0(\\w+) (--[\\w-]+)\ufdd1")
_showing_flags = False


def parameter(name: str, flag: str | None = None) -> str:
    """For an error or a logged notice: Python's callers see `name`, and a command's users see its flag.

    The flag is --name, with hyphens for underscores, unless `flag` gives another.
    """
    return f"\ufdd0{name} {flag or '--' + name.replace('_', '-')}\ufdd1"


def shown(message: str) -> str:
    """`message` with each `parameter` in it named as its reader knows it."""
    return _PARAMETER.sub(r"\2" if _showing_flags else r"`\1`", message)


@contextmanager
def showing_flags() -> Iterator[None]:
    """While a command runs. It holds for every thread."""
    global _showing_flags
    before, _showing_flags = _showing_flags, True
    try:
        yield
    finally:
        _showing_flags = before


class XlkaldiError(Exception):
    """A failure that the user can fix. The command prints its message with no traceback."""

    def __str__(self) -> str:
        return shown(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class InputError(XlkaldiError):
    """Bad input. `place` is a path, "path:line" or a `parameter`; `problem` and `fix` have no closing full stop."""

    def __init__(self, place: object, problem: str, fix: str) -> None:
        # Passing all three on lets the error cross a process boundary.
        super().__init__(str(place), problem, fix)

    @property
    def place(self) -> str:
        return shown(self.args[0])

    @property
    def problem(self) -> str:
        return shown(self.args[1])

    @property
    def fix(self) -> str:
        return shown(self.args[2])

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}. {self.fix}."


class SetupError(XlkaldiError):
    """Something that xlkaldi needs is missing from this machine."""


class KaldiError(XlkaldiError):
    """Kaldi refused a job, or would have crashed on it."""
