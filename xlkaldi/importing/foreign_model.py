"""What either tool's files say, in one form."""

from dataclasses import dataclass

from xlkaldi.features.cepstra import ImportedCepstra
from xlkaldi.importing.context import Deltas, Splicing
from xlkaldi.importing.parameters import Parameters
from xlkaldi.importing.phones import PhoneTable


@dataclass(frozen=True, eq=False)
class ForeignModel:
    parameters: Parameters
    phones: PhoneTable
    front_end: ImportedCepstra
    context: Deltas | Splicing
    speaker_adaptive: bool
    language: str
    alphabet: str = "ipa"
