"""A `lang` folder as `utils/prepare_lang.sh` writes it, with its own ids and topology."""

from pathlib import Path

from xlkaldi.kaldi.graphs import read_fst
from xlkaldi.lang.inventory import POSITIONS, Inventory, Unit
from xlkaldi.lang.lang import Lang
from xlkaldi.phonology import Phone
from xlkaldi.recipe.tables import read_symbols, read_table
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_MAKER = "utils/prepare_lang.sh"


def read_lang(folder: Path) -> Lang:
    def integers(name: str) -> tuple[int, ...]:
        return tuple(map(int, read_table(folder / "phones" / name, _MAKER)))

    names, words = read_symbols(folder / "phones.txt", _MAKER), read_symbols(folder / "words.txt", _MAKER)
    try:
        disambiguators, nonspeech = integers("disambig.int"), frozenset(integers("silence.int"))
        units = tuple(_unit(name, n in nonspeech) for n, name in enumerate(names[1 : min(disambiguators)], 1))
        topology = "\n".join(read_lines(folder / "topo")) + "\n"
        inventory = Inventory(units, topology, nonspeech, integers("optional_silence.int")[0])
        if not inventory.state_counts[1:].all():
            raise ValueError("topo lacks some phones")
        entries = [list(map(int, line.split())) for line in read_lines(folder / "phones/align_lexicon.int") if line]
        pronunciations = {words[word]: tuple(phones) for word, _, *phones in reversed(entries) if word}
        unknown = next(iter(read_table(folder / "oov.txt", _MAKER)), "")
        if unknown not in pronunciations:
            raise ValueError("the word in oov.txt has no pronunciation")
    except (ValueError, IndexError) as error:
        raise InputError(folder, f"this is not a lang folder for GMMs: {error}", f"Make it with {_MAKER}") from None
    return Lang(inventory, words, read_fst(folder / "L_disambig.fst"), disambiguators, pronunciations, unknown)


def _unit(name: str, nonspeech: bool) -> Unit:
    base, _, position = name.rpartition("_")
    if not base or position not in tuple(POSITIONS):
        base, position = name, ""
    phone = Phone(base) if nonspeech else Phone.parse(base)
    return Unit(phone.symbol, position, phone.tone)
