"""A foreign model's phone names, and the units that they stand for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xlkaldi.acoustic.hmm.inventory import POSITIONS, Unit
from xlkaldi.importing.model_files import MODEL, ModelFiles
from xlkaldi.importing.parameters import Parameters
from xlkaldi.lexicon.alphabets import Alphabet, opaque
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of

_NOISE_NAME = re.compile(r"sil|spn|nsn|noise|oov|unk|<.+>|\[.+]", re.IGNORECASE)
_OWN_LANG = "Give the lang folder that the model was trained with as --lang"


@dataclass(frozen=True)
class PhoneTable:
    """`names` are by id, from 1. `place` is where they were read."""

    names: tuple[str, ...]
    nonspeech: frozenset[int]
    silence: int
    place: str

    @classmethod
    def of_lang(cls, folder: Path, parameters: Parameters) -> "PhoneTable":
        files = ModelFiles(folder)
        names = read_names(files, parameters)

        def ids(name: str) -> list[int]:
            fields = files.text(name).split()
            if not fields or not set(fields) <= set(map(str, range(1, len(names) + 1))):
                raise InputError(files.place(name), "these are not ids of the model's phones", _OWN_LANG)
            return list(map(int, fields))

        silence, *_ = ids("phones/optional_silence.int")
        return cls(names, frozenset([silence, *ids("phones/silence.int")]), silence, files.place("phones.txt"))

    @classmethod
    def guess(cls, names: tuple[str, ...], parameters: Parameters, place: str) -> "PhoneTable":
        """Silences and noises have the usual names or, from `prepare_lang.sh`, HMMs that can step back."""
        table = parameters.hmms.table
        stepping_back = set(table.unit[(table.destination >= 0) & (table.destination < table.state)].tolist())
        named = {n for n, name in enumerate(names, 1) if _NOISE_NAME.fullmatch(without_position(name)[0])}
        nonspeech = frozenset(named | stepping_back)
        bare = [n for n in sorted(nonspeech) if not without_position(names[n - 1])[1]]
        silences = [n for n in bare if names[n - 1].strip("<>[]!").lower() in ("sil", "silence")]
        if not silences and len(bare) != 1:
            raise InputError(place, "this doesn't tell which phone is silence", _OWN_LANG)
        return cls(names, nonspeech, (silences or bare)[0], place)

    def units(self, alphabet: str) -> tuple[Unit, ...]:
        convert, units, others = Alphabet.named(alphabet).convert, [], set[str]()
        for n, (name, position) in enumerate(map(without_position, self.names), 1):
            if n in self.nonspeech:
                units.append(Unit(name, position))
                continue
            phone = Phone.parse(convert(name) or opaque(name))
            if not phone.is_ipa and alphabet != "opaque":
                others.add(name)
            units.append(Unit(phone.symbol, position, phone.tone))
        spoken = {without_position(name)[0] for n, name in enumerate(self.names, 1) if n not in self.nonspeech}
        problem = f"these phones are not {Alphabet.named(alphabet).title}: {some_of(sorted(others))}"
        if 3 * len(others) > len(spoken):
            raise InputError(self.place, problem, "Give another --alphabet: ipa, arpabet, xsampa or opaque")
        if others:
            log.warning("%s: %s. Only speech can map to them.", self.place, problem)
        return tuple(units)


def without_position(name: str) -> tuple[str, str]:
    """A name's phone, and its place in the word if it has one."""
    phone, _, position = name.rpartition("_")
    return (phone, position) if phone and position in tuple(POSITIONS) else (name, "")


def read_names(files: ModelFiles, parameters: Parameters) -> tuple[str, ...]:
    rows = [line.split() for line in files.text("phones.txt").splitlines() if line.strip()]
    return names_by_id(rows, parameters, files.place("phones.txt"))


def names_by_id(rows: Iterable[Sequence[str]], parameters: Parameters, place: str) -> tuple[str, ...]:
    """From a symbol table's (name, id) rows, less epsilon and the disambiguation symbols."""
    by_id = {" ".join(row[1:]): row[0] for row in rows if row and not re.fullmatch(r"#\S+|<eps>", row[0])}
    ids = [str(n) for n in range(1, parameters.unit_count + 1)]
    if by_id.keys() != set(ids):
        raise InputError(place, f"these are not the {len(ids)} phones of {MODEL}", "Use the table it was trained with")
    return tuple(by_id[n] for n in ids)
