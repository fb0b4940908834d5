"""What every front end provides, and restoring one from its settings."""

from typing import Any, Protocol

import numpy as np

from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.imported_cepstra import ImportedCepstra
from xlkaldi.features.recipe_features import RecipeFeatures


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

    @property
    def learned(self) -> bool:
        """Whether a network makes the frames. They are then many-sided, smooth in time and alike across speakers."""

    def compute(self, samples: np.ndarray) -> np.ndarray:
        """(frames, dimensions) from mono samples in [-1, 1] at `sample_rate`."""

    def settings(self) -> dict[str, Any]:
        """Everything that the frames depend on: stored with a model, and part of the cache key."""

    def kaldi_configs(self) -> dict[str, str]:
        """By file name, the options with which Kaldi's programs compute the same frames, if they can."""


def restore_front_end(settings: dict[str, Any]) -> FrontEnd:
    if "cmvn" in settings:
        return ImportedCepstra.restore(settings)
    kind = Encoder if "digest" in settings else RecipeFeatures if "dimension" in settings else Cepstra
    return kind(**settings)
