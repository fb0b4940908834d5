"""Which methods `--method auto` tries. The orders come from the dev sets of all our corpora together."""

from xlkaldi.features.front_end import FrontEnd
from xlkaldi.transfer.methods import METHODS, Lent, method_called

LITTLE_SPEECH_SECONDS = 600


def contenders(method: str, lent: Lent, front_end: FrontEnd, seconds: float) -> list[str]:
    """`method` alone or, for "auto", the preferred method and then its rivals."""
    if method != "auto":
        method_called(method, lent)
        return [method]
    if front_end.learned:
        names = ["bootstrap", "sce"]
    elif seconds < LITTLE_SPEECH_SECONDS:
        names = ["sce", "ts-ctm", "bootstrap"]
    else:
        names = ["ts-ctm", "pdts", "bootstrap"]
    return [name for name in names if METHODS[name].needs <= lent]
