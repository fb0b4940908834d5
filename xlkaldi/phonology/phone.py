"""A phone and its tone."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from xlkaldi.phonology.chart import Segment
from xlkaldi.phonology.features import describe
from xlkaldi.phonology.spelling import read_ipa, spell


@dataclass(frozen=True, order=True)
class Phone:
    """A canonical, toneless `symbol` and a `tone` in tone letters or digits. `parse` makes one from any spelling."""

    symbol: str
    tone: str = ""

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> "Phone":
        """The phone that `text` writes. A name that is not IPA, such as `AH0`, becomes the symbol as it stands."""
        if len(text.split()) != 1:
            raise ValueError(f"{text!r} is not one phone")
        reading = read_ipa(text.strip())
        if reading is None:
            return Phone(unicodedata.normalize("NFC", text.strip()))
        letters, tone = reading
        return Phone(spell(letters), tone)

    def __str__(self) -> str:
        return self.symbol + self.tone

    @property
    def features(self) -> tuple[Segment, ...]:
        """The articulatory features of each segment, in order; none if the symbol is not IPA."""
        return describe(self.symbol)

    @property
    def is_ipa(self) -> bool:
        return bool(self.features)
