"""A number for each pair of a target phone and a source phone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from xlkaldi.runtime.errors import SetupError

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class PhoneMatrix:
    """`values` is (targets, sources), with NaN for a phone that was not heard. `measure` says what they are."""

    targets: tuple[str, ...]
    sources: tuple[str, ...]
    values: np.ndarray
    measure: str
    higher_is_better: bool = False

    def ranked(self, phone: str) -> list[tuple[str, float]]:
        """Source phones with their values, best first, less those that have nothing in their favour."""
        row = self.values[self.targets.index(phone)]
        order = np.argsort(-row if self.higher_is_better else row, kind="stable")
        usable = row > 0 if self.higher_is_better else np.isfinite(row)
        return [(self.sources[n], float(row[n])) for n in order if usable[n]]

    def to_frame(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError:
            raise SetupError("A data frame needs pandas. Run `pip install pandas`.") from None
        rows, columns = pandas.Index(self.targets, name="target"), pandas.Index(self.sources, name="source")
        return pandas.DataFrame(self.values, rows, columns)
