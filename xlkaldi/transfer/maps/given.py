"""A map that the user wrote or edited."""

from collections.abc import Sequence
from dataclasses import replace

from xlkaldi.phonology import nearest
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.transfer.phone_map import PhoneMap, StandIn, spelt_as_in
from xlkaldi.transfer.source import Source


def checked_map(given: PhoneMap, phones: Sequence[str], source: Source) -> PhoneMap:
    """`given` in the spellings of the target's `phones` and of the source. It may leave some phones out."""
    known, stand_ins = source.spoken_seconds, dict[str, tuple[StandIn, ...]]()
    for written, parts in given.stand_ins.items():
        place, phone = given.places.get(written, "the phone map"), spelt_as_in(written, phones)
        parts = tuple(StandIn(spelt_as_in(part.phone, known), part.state) for part in parts)
        for other, state in parts:
            if other not in known:
                near = " ".join(f"/{symbol}/" for symbol, _ in nearest(other, known)[:4])
                raise InputError(place, f"the source has no /{other}/", f"Use one that it has, such as {near}")
            count = source.model.inventory.states_of(other)
            if state is not None and not 0 <= state < count:
                raise InputError(place, f"/{other}/ has no state {state + 1} here", f"Give 1 to {count}, or no number")
        if stand_ins.setdefault(phone, parts) != parts:
            raise InputError(place, f"/{phone}/ is mapped twice, in two spellings", "Keep one of the rows")
    if strangers := [phone for phone in stand_ins if phone not in phones]:
        if 2 * len(strangers) > len(stand_ins):
            problem = f"the lexicon lacks most of the map's phones: {some_of(strangers)}"
            raise InputError(next(iter(given.places.values()), "the phone map"), problem, "Give this lexicon's map")
        log.warning("The map's rows for these phones are unused, as the lexicon lacks them: %s", some_of(strangers))
    return replace(given, stand_ins={phone: stand_ins[phone] for phone in phones if phone in stand_ins})
