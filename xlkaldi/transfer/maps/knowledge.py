"""Maps from the IPA alone: identity, then articulatory distance."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xlkaldi.phonology import Phone, distance
from xlkaldi.transfer.phone_map import PhoneMap, PhoneMatrix, StandIn

RARITY_COST, RARITY_SECONDS = 0.6, 10  # a model of a few seconds is worse than a well-trained one of a near phone
SEQUENCE_COST = 0.35
_NO_PHONE_ALONE = "ːˑʼ˞ʰʱ"  # on dev, an aspirate did better as its plain phone than with an h after it
_NON_SYLLABIC = "\u032f"


def articulatory_costs(phones: Sequence[str], seconds: Mapping[str, float]) -> PhoneMatrix:
    """From each of `phones` to each source phone, of which `seconds` have been heard."""
    most = max(seconds.values())
    rarity = [RARITY_COST * math.exp(-total / min(RARITY_SECONDS, most / 10)) for total in seconds.values()]
    values = np.array([[distance(phone, other) for other in seconds] for phone in phones]) + rarity
    return PhoneMatrix(tuple(phones), tuple(seconds), values, "articulatory distance")


def map_by_knowledge(phones: Sequence[str], seconds: Mapping[str, float]) -> PhoneMap:
    """Each phone to the nearest source phone or, if that is nearer, to a pair: ai to a i, ᵐb to m b."""
    costs, stand_ins = articulatory_costs(phones, seconds), {}
    for phone in phones:
        nearest, cost = costs.ranked(phone)[0]
        options: list[tuple[float, tuple[StandIn, ...]]] = [(cost, (StandIn(nearest),))]
        for halves in _cuts(phone):
            by_half = articulatory_costs(halves, seconds)
            (first, first_cost), (second, second_cost) = (by_half.ranked(half)[0] for half in halves)
            if first != second:
                options.append((SEQUENCE_COST + (first_cost + second_cost) / 2, (StandIn(first), StandIn(second))))
        stand_ins[phone] = min(options, key=lambda option: option[0])[1]
    return PhoneMap(stand_ins, "knowledge", costs)


def _cuts(phone: str) -> Iterator[tuple[str, str]]:
    """Each way to read a symbol as two phones. A raised letter on its own, such as ᵐ, stands for the plain one."""
    letters = phone.replace(_NON_SYLLABIC, "")
    for cut in range(1, len(letters)):
        halves = letters[:cut], letters[cut:]
        if unicodedata.combining(letters[cut]) or letters[cut] in _NO_PHONE_ALONE:
            continue
        first, second = (unicodedata.normalize("NFKC", half) if len(half) == 1 else half for half in halves)
        if Phone(first).is_ipa and Phone(second).is_ipa:
            yield first, second
