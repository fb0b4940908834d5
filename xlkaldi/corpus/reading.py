"""The options that all readers of corpora share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from xlkaldi.corpus.file_names import FileFinder
from xlkaldi.corpus.problems import Problems
from xlkaldi.corpus.utterance import clean_id


@dataclass(frozen=True)
class Reading:
    """See `Corpus.read`."""

    encoding: str = "utf-8"
    channel: int | None = None
    allow_commands: bool = False
    tiers: Sequence[str] = ()
    annotations: bool = True
    problems: Problems = field(default_factory=Problems)
    files: FileFinder = field(default_factory=FileFinder)


def matching(names: Sequence[str], pattern: str) -> set[str]:
    """The name that `pattern` is or, failing that, those that it fits as a shell's pattern, in either case."""
    pattern = clean_id(pattern)
    return {pattern} if pattern in names else {name for name in names if fnmatchcase(name.lower(), pattern.lower())}
