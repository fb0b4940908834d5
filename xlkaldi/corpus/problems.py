"""What is wrong with a corpus, told at the first fault or gathered to be told at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log


@dataclass
class Problems:
    """Raises errors and logs warnings or, if `gathering`, keeps both."""

    gathering: bool = False
    errors: list[InputError] = field(default_factory=list)
    warnings: list[InputError] = field(default_factory=list)

    def fail(self, error: InputError) -> None:
        if not self.gathering:
            raise error
        self.errors.append(error)

    def warn(self, place: object, problem: str, fix: str) -> None:
        if self.gathering:
            self.warnings.append(InputError(place, problem, fix))
        else:
            log.warning("%s", InputError(place, problem, fix))

    @contextmanager
    def contained(self) -> Iterator[None]:
        """While gathering, a fault ends only this block."""
        try:
            yield
        except InputError as error:
            self.fail(error)
