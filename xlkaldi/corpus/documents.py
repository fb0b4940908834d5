"""What the annotation formats have in common: tiers of timed text on a recording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path


class Check(Enum):
    """What has been done to a line of a draft."""

    UNCHECKED = auto()
    REPLACED = auto()  # by find-and-replace, and so still unchecked
    CORRECTED = auto()
    ACCEPTED = auto()  # its mark is deleted


@dataclass(frozen=True)
class Annotation:
    """Times are in seconds. `speaker` is empty, and `channel` None, where the file does not say."""

    start: float
    end: float
    text: str
    place: str
    speaker: str = ""
    channel: int | None = None
    check: Check | None = None


@dataclass(frozen=True)
class Tier:
    """A format without tiers has one, whose `name` is None. `kind` is ELAN's type, or Transcriber's scribe."""

    name: str | None
    annotations: Sequence[Annotation]
    speaker: str = ""
    kind: str = ""

    @property
    def generated(self) -> bool:
        """Whether it holds the lines that `transcribe` wrote, for people to correct."""
        return self.draft_number > 0

    @property
    def draft_number(self) -> int:
        """1 for `auto`, 2 for `auto-2`, and 0 for a person's tier."""
        if self.name is None:
            return int(self.kind == "xlkaldi")
        found = re.fullmatch(r"auto(?:-([0-9]{1,9}))?(@.*)?", self.name)
        return int(found[1] or 1) if found else 0


@dataclass(frozen=True)
class Media:
    """A recording's paths as a file gives them, best first, and the second of it at which the annotations' 0 lies."""

    paths: Sequence[str]
    offset: float = 0.0
    is_video: bool = False


@dataclass(frozen=True)
class Document:
    """The annotations of one recording. `name` is the recording's, where the file may cover several.

    `extent` is a TextGrid's start and end.
    """

    path: Path
    tiers: Sequence[Tier]
    media: Sequence[Media] = ()
    name: str | None = None
    extent: tuple[float, float] = (0.0, 0.0)
