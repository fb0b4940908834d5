"""Which methods run with how much speech."""

from collections.abc import Sequence

from benchmarks.cells import CONTROL, TARGET_ONLY
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.methods import METHODS
from xlkaldi.transfer.without_speech import METHODS_WITHOUT_SPEECH

MINUTES = (0, 5, 15, 45, 90)
EVERY_METHOD_UP_TO = 15
MAIN_METHODS = (TARGET_ONLY, CONTROL, "sce", "pdts", "ts-ctm", "ts-ctm-augmented")
ALL_METHODS = tuple(dict.fromkeys([TARGET_ONLY, CONTROL, *METHODS, *METHODS_WITHOUT_SPEECH]))


def methods_at(minutes: int, chosen: Sequence[str] = ()) -> list[str]:
    """Those of `chosen` that can run or, with no choice, every method on little speech and the main ones on more."""
    if unknown := [name for name in chosen if name not in ALL_METHODS]:
        raise InputError("--methods", f"there is no method called {unknown[0]!r}", f"Use {', '.join(ALL_METHODS)}")
    wanted = chosen or (ALL_METHODS if minutes <= EVERY_METHOD_UP_TO else MAIN_METHODS)
    possible = [TARGET_ONLY, *METHODS] if minutes else METHODS_WITHOUT_SPEECH
    return [name for name in possible if name in wanted]
