"""Features that a Kaldi recipe computed, as a front end."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlkaldi.features.profile import CEPSTRA
from xlkaldi.runtime.errors import XlkaldiError


@dataclass(frozen=True)
class RecipeFeatures:
    """All that a `data` folder tells of its `feats.scp`, and whether CMVN divides by the deviation."""

    dimension: int
    frame_rate: int
    normalize_variance: bool
    name: str = "recipe"

    sample_rate = 16000
    context = 4
    kind = "recipe"
    profile = CEPSTRA

    def __str__(self) -> str:
        return f"a recipe's {self.dimension}-dimensional" + " variance-normalised" * self.normalize_variance

    def compute(self, samples: np.ndarray) -> np.ndarray:
        raise XlkaldiError("This model was trained on a Kaldi recipe's own features. Use it through steps_py/.")

    def settings(self) -> dict[str, Any]:
        return asdict(self)

    def kaldi_configs(self) -> dict[str, str]:
        return {"cmvn_opts": f"--norm-vars={str(self.normalize_variance).lower()}\n"}
