"""What every front end provides, and how one is stored.

To add a front end, write a class like `Cepstra`, list it in `KINDS`, and give it a name in `request.py`.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from xlkaldi.features.cepstra import Cepstra, ImportedCepstra, RecipeFeatures
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.profile import Profile


class FrontEnd(Protocol):
    """Turns samples into frames. Equal front ends give equal frames, and `str` of one names it in the summary."""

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
    def kind(self) -> str:
        """Its name in `KINDS`, which is stored with a model."""

    @property
    def profile(self) -> Profile:
        """How to train and search on such frames."""

    def compute(self, samples: np.ndarray) -> np.ndarray:
        """(frames, dimensions) from mono samples in [-1, 1] at `sample_rate`."""

    def settings(self) -> dict[str, Any]:
        """Everything that the frames depend on, as JSON values. They are stored with a model and passed to `KINDS`.

        Cached features are found by these alone, so include a name that no other front end has.
        """

    def kaldi_configs(self) -> dict[str, str]:
        """By file name, the options with which Kaldi's programs compute the same frames, if they can."""


# What makes each kind of front end from its `settings`.
KINDS: dict[str, Callable[..., FrontEnd]] = {
    Cepstra.kind: Cepstra,
    ImportedCepstra.kind: ImportedCepstra.restore,
    RecipeFeatures.kind: RecipeFeatures,
    Encoder.kind: Encoder,
}
# Folders of version 1 name no kind, but each kind had a setting of its own.
_KIND_BY_SETTING = {"cmvn": ImportedCepstra.kind, "digest": Encoder.kind, "dimension": RecipeFeatures.kind}


def store_front_end(front_end: FrontEnd) -> dict[str, Any]:
    return {"kind": front_end.kind, **front_end.settings()}


def restore_front_end(stored: dict[str, Any]) -> FrontEnd:
    settings = dict(stored)
    of_version_1 = next((kind for key, kind in _KIND_BY_SETTING.items() if key in settings), Cepstra.kind)
    return KINDS[settings.pop("kind", of_version_1)](**settings)
