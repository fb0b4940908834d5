"""The one shape of all systems."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from xlkaldi.lid.clips import Clips
from xlkaldi.transfer.source import Source

Arrays = Mapping[str, np.ndarray]


class Scorer(Protocol):
    def scores(self, clips: Clips) -> np.ndarray:
        """(clips, languages), finite and higher for a likelier language. They don't grow with a clip's length."""

    def arrays(self) -> Arrays:
        """All that `System.restore` needs, a phone recogniser included. None holds Python objects."""


@dataclass(frozen=True)
class Setup:
    """`source` lends the phone recognisers. What is None takes the product's default."""

    source: Source | None = None
    features: str | Path | None = None
    layer: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class System:
    """`train` takes each clip's language as a number from 0 up. Every number has a clip.

    A `cheap` system trains in moments once its clips are analysed, so it can be cross-validated.
    """

    train: Callable[[Clips, np.ndarray, Setup], Scorer]
    restore: Callable[[Arrays], Scorer]
    cheap: bool = False
