"""What the annotation formats have in common: tiers of timed text on a recording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Annotation:
    """Times are in seconds. `speaker` is empty, and `channel` None, where the file does not say."""

    start: float
    end: float
    text: str
    place: str
    speaker: str = ""
    channel: int | None = None


@dataclass(frozen=True)
class Tier:
    """A format without tiers has one, whose `name` is None. `kind` is ELAN's linguistic type."""

    name: str | None
    annotations: Sequence[Annotation]
    speaker: str = ""
    kind: str = ""

    @property
    def generated(self) -> bool:
        """Whether it holds the lines that `transcribe` wrote, for people to correct."""
        return bool(re.fullmatch(r"auto(-[0-9]+)?(@.*)?", self.name or ""))


@dataclass(frozen=True)
class Media:
    """A recording's paths as a file gives them, best first, and the second of it at which the annotations' 0 lies."""

    paths: Sequence[str]
    offset: float = 0.0


@dataclass(frozen=True)
class Document:
    """The annotations of one recording. `name` is the recording's, where the file may cover several."""

    path: Path
    tiers: Sequence[Tier]
    media: Sequence[Media] = ()
    name: str | None = None
