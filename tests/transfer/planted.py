"""Sources and target speech whose frames come from known Gaussians."""

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree import LEFT, Split
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.space import FeatureSpace
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.phonology import Phone
from xlkaldi.transfer.source import AlignedFrames, Source
from xlkaldi.transfer.source_files import LanguageStatistics

SPACE, DEVIATION = FeatureSpace(Cepstra("mfcc")), 0.5


def inventory_of(phones):
    return Inventory.for_phones(map(Phone.parse, phones.split()))


def every_event(inventory):
    size = len(inventory.units) + 1
    return np.indices((size, size - 1, size, 3)).reshape(4, -1).T + np.array([0, 1, 0, 0])


def names(inventory, units, field="phone"):
    return np.array(["", *(getattr(unit, field) for unit in inventory.units)])[units]


def tree_asking(inventory, phone, other, key=LEFT):
    """Monophones, but for `phone` beside `other`."""
    tree, ids = monophone_tree(inventory, {}), inventory.by_phone
    asking = tree.pdfs_of(np.array([[0, min(ids[phone]), 0, state] for state in range(3)])).tolist()
    return tree.grafted(lambda n: Split(key, ids[other], tree.pdf_count + asking.index(n), n) if n in asking else n)


def planted_model(inventory, tree, seed=0):
    ones, shape = np.ones(tree.pdf_count, int), (tree.pdf_count, 4)
    random = np.random.default_rng(seed)
    mixtures = Mixtures(ones, 1.0 * ones, random.normal(0, 4, shape), random.uniform(0.8, 1.2, shape) * DEVIATION**2)
    return AcousticModel.assemble(SPACE, inventory, tree, mixtures, 100.0 * ones)


def means_of(model, events):
    """The mean of each event's mixture."""
    mixtures = model.mixtures
    return mixtures.sum_by_pdf(mixtures.weights[:, None] * mixtures.means)[model.tree.pdfs_of(events)]


def babble(model, count, seed=0, without=()):
    """The frames and alignment of so many units in random order, with two frames a state."""
    random, inventory = np.random.default_rng(seed), model.inventory
    said = [n for unit, n in inventory.ids.items() if unit.phone not in ("spn", *without)] + [inventory.silence] * 3
    steps = np.arange(6 * count)
    units = np.repeat(random.choice(said, count), 6).astype(np.int16)
    alignment = Alignment(units, (steps // 2 % 3).astype(np.int8), steps % 6 == 0, np.array([0, len(steps)]))
    leaves, mixtures = alignment.pdfs(model.tree), model.mixtures
    return random.normal(mixtures.means[leaves], np.sqrt(mixtures.variances[leaves])).astype(np.float32), alignment


def events_of(alignment):
    left, right = alignment.neighbours()
    return np.column_stack([left, alignment.units, right, alignment.states])


def source_of(model, frames, alignment, folder, keep_frames=True):
    part = AlignedFrames(frames, alignment, np.zeros(1, int))
    if keep_frames:
        part.write(folder / "frames-00000")
    statistics = LanguageStatistics.merge(
        [LanguageStatistics.of_shard(frames, alignment, part.languages, model.inventory)]
    )
    return Source(model, ("planted",), statistics, None, folder)


def speech_of(frames, workspace):
    """One utterance."""
    np.save(path := workspace.new_path(".npy"), frames)
    shard = Shard(path, ("one",), ("one",), ((),), np.array([0, len(frames)]), np.ones(len(frames), bool))
    return Speech(workspace, SPACE.front_end, (), (shard,), frames.shape[1], SPACE)
