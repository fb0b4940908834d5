"""A graph in which any phone may follow any other."""

from xlkaldi import lm
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.graph import Graph
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone


def phone_lexicon(model: AcousticModel) -> Lexicon:
    """Its words are the model's phones, between slashes and without tones."""
    phones = {unit.phone: Phone(unit.phone, unit.tone) for unit in reversed(model.inventory.units) if unit.position}
    return Lexicon({f"/{symbol}/": [Pronunciation((phone,))] for symbol, phone in phones.items()})


def phone_loop(model: AcousticModel) -> Graph:
    """A graph for any sequence of the model's phones, all equally likely."""
    lexicon = phone_lexicon(model)
    return Graph.compile(model, lexicon, lm.train([list(lexicon)], order=1))
