"""The speech that the systems hear, with the analyses that they share."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.runtime.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Clips:
    """Each is analysed alone, so that its scores don't depend on the others or on speaker labels."""

    utterances: Sequence[Utterance]
    workspace: Workspace
    _analyses: dict[Hashable, dict[Audio, Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.utterances)

    def subset(self, numbers: Iterable[int]) -> "Clips":
        """It shares the analyses, so training again on other speakers repeats none."""
        return replace(self, utterances=[self.utterances[n] for n in numbers])

    def analysed(self, key: Hashable, analyse: Callable[[Sequence[Audio], Workspace], Iterable[T]]) -> list[T]:
        """A result for each clip. `analyse` gets those that have none yet under `key`."""
        known = self._analyses.setdefault(key, {})
        if new := list(dict.fromkeys(each.audio for each in self.utterances if each.audio not in known)):
            known.update(zip(new, analyse(new, self.workspace), strict=True))
        return [known[each.audio] for each in self.utterances]
