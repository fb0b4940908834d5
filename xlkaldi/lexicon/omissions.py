"""What reading a lexicon or a word list leaves out, and how that is told."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of

# A file with more faults than both of these is of another kind, or in another alphabet.
_MOST_FAULTS, _MOST_FAULTY_SHARE = 10, 0.2
_MOST_NAMED = 5


@dataclass
class Omissions:
    """`faults` are lines that can't be read. `notices` tell of all else, such as a header or a column of glosses."""

    faults: list[InputError] = field(default_factory=list)
    notices: list[InputError] = field(default_factory=list)

    def note(self, place: object, problem: str, fix: str) -> None:
        self.notices.append(InputError(place, problem, fix))

    def note_each(self, place: object, what: str, names: list[str], fix: str) -> None:
        if names := list(dict.fromkeys(names)):
            self.note(place, f"left out {some_of(list(map(repr, names)), _MOST_NAMED)}, as {what}", fix)

    @contextmanager
    def skipping_fault(self) -> Iterator[None]:
        try:
            yield
        except InputError as fault:
            self.faults.append(fault)

    def refuse_if_many(self, sound_lines: int) -> None:
        self.faults.sort(key=lambda fault: (len(fault.place), fault.place))
        count, total = len(self.faults), len(self.faults) + sound_lines
        if count > sound_lines or count > max(_MOST_FAULTS, _MOST_FAULTY_SHARE * total):
            first = self.faults[0]
            more = f"; {count} of the {total} entries have faults" if count > 1 else ""
            raise InputError(first.place, first.problem + more, first.fix)

    def report(self) -> None:
        for notice in self.notices:
            log.warning("%s", notice)
        if self.faults:
            first, *others = self.faults
            lines = some_of([fault.place.rpartition(":")[2] for fault in others])
            more = f" Other faulty lines are left out too: {lines}." if others else ""
            log.warning("%s: left out this line, as %s. %s.%s", first.place, first.problem, first.fix, more)


@contextmanager
def reported(omissions: Omissions | None = None) -> Iterator[Omissions]:
    """A record for one file. It is added to `omissions`, whose owner tells of it, or else logged at the end."""
    own = Omissions()
    yield own
    if omissions is None:
        own.report()
    else:
        omissions.faults += own.faults
        omissions.notices += own.notices
