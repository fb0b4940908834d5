"""What every front end provides, and choosing one by name."""

from typing import Any, Protocol

import numpy as np

from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.runtime.errors import InputError


class FrontEnd(Protocol):
    """Turns samples into frames. Equal front ends give equal frames."""

    @property
    def name(self) -> str:
        """What `--features` calls it."""

    @property
    def sample_rate(self) -> int: ...

    @property
    def frame_rate(self) -> int:
        """Frames a second."""

    @property
    def context(self) -> int:
        """How many frames on each side LDA should see."""

    def compute(self, samples: np.ndarray) -> np.ndarray:
        """(frames, dimensions) from mono samples in [-1, 1] at `sample_rate`."""

    def settings(self) -> dict[str, Any]:
        """Everything that the frames depend on: stored with a model, and part of the cache key."""

    def kaldi_configs(self) -> dict[str, str]:
        """By file name, the options with which Kaldi's programs compute the same frames, if they can."""


def choose_front_end(name: str, *, telephone: bool = False, pitch: bool = False) -> FrontEnd:
    if name not in ("mfcc", "plp"):
        raise InputError("--features", f"there is no front end called {name!r}", "Use mfcc or plp")
    return Cepstra(name, telephone, pitch)


def restore_front_end(settings: dict[str, Any]) -> FrontEnd:
    return (RecipeFeatures if settings["name"] == "recipe" else Cepstra)(**settings)
