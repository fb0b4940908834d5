"""The alphabets in which a lexicon may name its phones."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from xlkaldi.phonology.alphabets import arpabet_to_ipa, xsampa_to_ipa
from xlkaldi.phonology.ipa import SILENCE_NAMES
from xlkaldi.runtime.errors import InputError, parameter

_OPAQUE_NAME = re.compile("⟨.+⟩")


def is_opaque(name: str) -> bool:
    return bool(_OPAQUE_NAME.fullmatch(name))


def opaque(name: str) -> str:
    """`name` in brackets that keep it from being read as IPA, wherever it is written."""
    return name if is_opaque(name) else f"⟨{name}⟩"


@dataclass(frozen=True)
class Alphabet:
    title: str
    convert: Callable[[str], str | None]
    needs_spaces: bool = False
    only_ipa: bool = False  # whether every phone must come out as IPA

    @staticmethod
    def named(name: str) -> "Alphabet":
        if name not in _ALPHABETS:
            raise InputError(
                parameter("alphabet"), f"there is no alphabet called {name!r}", f"Use {', '.join(_ALPHABETS)}"
            )
        return _ALPHABETS[name]

    def respell(self, token: str, place: str) -> str:
        """`token` as a lexicon in IPA would have it."""
        if self.only_ipa and token.lower() in SILENCE_NAMES and (token.islower() or token.isupper()):
            return token.lower()
        if (converted := self.convert(token)) is None:
            raise self.unknown(token, place)
        return converted

    def unknown(self, symbol: str, place: str) -> InputError:
        fix = f"Correct it, with spaces between the phones, or give another {parameter('alphabet')}"
        return InputError(place, f"'{symbol}' is not a phone in {self.title}", fix)


_ALPHABETS = {
    "ipa": Alphabet("IPA", str),
    "arpabet": Alphabet("ARPAbet", arpabet_to_ipa, needs_spaces=True, only_ipa=True),
    "xsampa": Alphabet("X-SAMPA", xsampa_to_ipa, only_ipa=True),
    "opaque": Alphabet("any alphabet", opaque, needs_spaces=True),
}
