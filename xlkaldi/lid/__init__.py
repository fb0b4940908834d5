"""Spoken language identification. Names are imported on first use, so that the metrics need no Kaldi."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xlkaldi.lid.evaluation import evaluate
    from xlkaldi.lid.identifier import Identification, Identifications, Identifier
    from xlkaldi.lid.training import train

_HOMES = {
    "Identification": "identifier",
    "Identifications": "identifier",
    "Identifier": "identifier",
    "evaluate": "evaluation",
    "train": "training",
}
__all__ = ["Identification", "Identifications", "Identifier", "evaluate", "train"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xlkaldi.lid' has no attribute {name!r}")
    return getattr(import_module(f"xlkaldi.lid.{_HOMES[name]}"), name)
