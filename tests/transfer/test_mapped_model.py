import numpy as np

from xlkaldi.lang.inventory import SILENCE, Inventory, Unit
from xlkaldi.phonology import Phone
from xlkaldi.transfer.mapped_model import mapped_model
from xlkaldi.transfer.phone_map import PhoneMap, PhoneState, map_by_articulation

PHONES = {"a": "a", "ɑ": "a", "ɪ": "i", "pʰ": "p", "s": "s", "ɱ": "m"}
TARGET = Inventory.for_phones(map(Phone.parse, [*PHONES, "a˥"]))


def test_phones_map_to_their_nearest_and_noise_to_silence(toy_source):
    phone_map = map_by_articulation(TARGET, toy_source.model.inventory, toy_source.phone_seconds)
    for ours, theirs in (PHONES | {"sil": "sil", "spn": "sil"}).items():
        assert [phone_map.best(PhoneState(ours, state)) for state in range(3)] == [(theirs, n) for n in range(3)]


def test_every_context_scores_as_its_mapped_context_does_in_the_source(toy_source):
    source, random = toy_source.model, np.random.default_rng(0)
    mapped = mapped_model(source, TARGET, PhoneMap.from_phones(PHONES, TARGET, source.inventory))
    counterparts = [Unit(PHONES[unit.phone], unit.position) if unit.position else SILENCE for unit in TARGET.units]
    source_ids = np.array([0, *(source.inventory.ids[unit] for unit in counterparts)])
    size = len(source_ids)
    events = np.indices((size, size - 1, size, 3)).reshape(4, -1).T + np.array([0, 1, 0, 0])
    ours = mapped.tree.leaves_of(events)
    theirs = source.tree.leaves_of(np.column_stack([source_ids[events[:, :3]], events[:, 3]]))
    frames = random.normal(size=(2, source.mixtures.means.shape[1]))
    for copy, original in ((mapped.mixtures, source.mixtures), (mapped.unadapted, source.unadapted)):
        np.testing.assert_allclose(
            copy.log_likelihoods(frames)[:, ours], original.log_likelihoods(frames)[:, theirs], rtol=1e-4
        )
    owners = {
        (leaf, TARGET.unit(centre).phone, state) for leaf, (_, centre, _, state) in zip(ours, events, strict=True)
    }
    assert len(owners) == mapped.tree.leaf_count > 3 * len(TARGET.by_phone)
