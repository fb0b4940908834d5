"""From the user's choice of map to a `PhoneMap`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import some_of
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.given import checked_map
from xlkaldi.transfer.maps.knowledge import map_by_knowledge
from xlkaldi.transfer.maps.methods import DEFAULT_METHOD, all_methods
from xlkaldi.transfer.phone_map import PhoneMap, read_table
from xlkaldi.transfer.source import Source

REDRAFTS = 2


@dataclass(frozen=True)
class MapRequest:
    """The rows of `given` stand; `method` finds the rest. With no `method`, it is the best for what there is."""

    method: str | None = None
    given: PhoneMap | None = None
    mean_weight: float = 0.5

    @classmethod
    def parse(
        cls, choice: str | Path | PhoneMap | None, mean_weight: float = 0.5, encoding: str = "utf-8"
    ) -> "MapRequest":
        """`choice` is a method's name, a table's path or a map."""
        if not 0 <= mean_weight <= 1:
            raise InputError("--mean-weight", f"{mean_weight} is not a share", "Give a number from 0 to 1")
        if isinstance(choice, PhoneMap):
            return cls(given=choice)
        if choice is None or (isinstance(choice, str) and choice in all_methods()):
            return cls(choice, mean_weight=mean_weight)
        if not Path(choice).is_file():
            raise InputError(choice, "this is neither a map method nor a file", f"Use {', '.join(all_methods())}")
        return cls(given=read_table(choice, encoding))

    def checked(self, phones: Sequence[str], source: Source, has_speech: bool = True) -> "MapRequest":
        """Raises now whatever would stop the mapping later."""
        request = replace(self, given=self.given and checked_map(self.given, phones, source))
        if not has_speech and self.method not in (None, "knowledge"):
            raise InputError(self.method, "this map is found from speech", "Give a corpus, or use knowledge")
        if self.method == "knowledge" or not has_speech:
            fix = "Give --alphabet if they are ARPAbet or X-SAMPA; else map them from transcribed speech"
            left = request._unmapped(phones)
            if others := [phone for phone in left if not Phone(phone).is_ipa]:
                raise InputError("the lexicon", f"these phones are not IPA: {some_of(others)}", fix)
            if left and not any(Phone(phone).is_ipa for phone in source.spoken_seconds):
                raise InputError(source.folder, "the source's phones are not IPA", "Map them from transcribed speech")
        return request

    def from_speech(self, evidence: Evidence) -> PhoneMap:
        if self.given and not self._unmapped(evidence.phones):
            return self.given
        name = self.method or DEFAULT_METHOD
        method = all_methods(self.mean_weight)[name]
        found = method(evidence)
        # A flat start places phones worse than a map does, so a map made from one is made again.
        for _ in range(0 if name == "knowledge" or evidence.names_mean_sounds else REDRAFTS):
            found = method(replace(evidence, draft=self._under_given(found)))
        return self._under_given(replace(found, method=name))

    def without_speech(self, phones: Sequence[str], source: Source) -> PhoneMap:
        return self._under_given(map_by_knowledge(phones, source.spoken_seconds))

    def _unmapped(self, phones: Sequence[str]) -> list[str]:
        return [phone for phone in phones if not self.given or phone not in self.given.stand_ins]

    def _under_given(self, found: PhoneMap) -> PhoneMap:
        return found.changed(self.given.stand_ins) if self.given else found
