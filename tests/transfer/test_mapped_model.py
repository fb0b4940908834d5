import numpy as np

from xlkaldi.acoustic.hmm.inventory import SILENCE, Inventory, Unit
from xlkaldi.phonology import Phone
from xlkaldi.transfer.phone_map import PhoneMap, StandIn
from xlkaldi.transfer.source import mapped_model

PHONES = {"a": "a", "ɑ": "a", "ɪ": "i", "pʰ": "p", "s": "s", "ɱ": "m"}
TARGET = Inventory.for_phones(map(Phone.parse, [*PHONES, "a˥"]))


def test_inside_a_sequence_each_part_has_the_other_as_its_neighbour(toy_source):
    source, target = toy_source.model, Inventory.for_phones([Phone("ai")])
    mapped = mapped_model(source, target, PhoneMap({"ai": (StandIn("a"), StandIn("i"))}))
    whole, (a, i) = target.ids[Unit("ai", "I")], (source.inventory.ids[Unit(phone, "I")] for phone in "ai")
    ours = mapped.tree.pdfs_of(np.array([[1, whole, 1, state] for state in range(3)]))
    theirs = source.tree.pdfs_of(np.array([[1, a, i, 0], [1, a, i, 2], [a, i, 1, 2]]))
    np.testing.assert_array_equal(mapped.mixtures.of_pdfs(ours).means, source.mixtures.of_pdfs(theirs).means)


def test_every_context_scores_as_its_mapped_context_does_in_the_source(toy_source):
    source, random = toy_source.model, np.random.default_rng(0)
    mapped = mapped_model(source, TARGET, PhoneMap.of_phones(PHONES))
    counterparts = [Unit(PHONES[unit.phone], unit.position) if unit.position else SILENCE for unit in TARGET.units]
    source_ids = np.array([0, *(source.inventory.ids[unit] for unit in counterparts)])
    size = len(source_ids)
    events = np.indices((size, size - 1, size, 3)).reshape(4, -1).T + np.array([0, 1, 0, 0])
    ours = mapped.tree.pdfs_of(events)
    theirs = source.tree.pdfs_of(np.column_stack([source_ids[events[:, :3]], events[:, 3]]))
    frames = random.normal(size=(2, source.mixtures.means.shape[1]))
    for copy, original in ((mapped.mixtures, source.mixtures), (mapped.unadapted, source.unadapted)):
        np.testing.assert_allclose(
            copy.log_likelihoods(frames)[:, ours], original.log_likelihoods(frames)[:, theirs], rtol=1e-4
        )
    owners = {
        (leaf, TARGET.unit(centre).phone, state) for leaf, (_, centre, _, state) in zip(ours, events, strict=True)
    }
    assert len(owners) == mapped.tree.pdf_count > 3 * len(TARGET.by_phone)
