"""The exceptions that users see."""


class XlkaldiError(Exception):
    """A failure that the user can fix. The command prints its message with no traceback."""


class InputError(XlkaldiError):
    """Bad input. `place` is a path or "path:line"; `problem` and `fix` have no closing full stop."""

    def __init__(self, place: object, problem: str, fix: str) -> None:
        # Passing all three on lets the error cross a process boundary.
        super().__init__(str(place), problem, fix)
        self.place, self.problem, self.fix = str(place), problem, fix

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}. {self.fix}."


class SetupError(XlkaldiError):
    """Something that xlkaldi needs is missing from this machine."""


class KaldiError(XlkaldiError):
    """Kaldi refused a job, or would have crashed on it."""
