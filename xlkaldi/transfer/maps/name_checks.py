"""Whether phones sound as their IPA names say. Letters given at random look like IPA too."""

from collections.abc import Sequence

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.features.speech import Speech
from xlkaldi.lang.inventory import Inventory
from xlkaldi.phonology import distance
from xlkaldi.transfer.maps.distances import kullback_leibler, state_distances
from xlkaldi.transfer.maps.labels import Labels
from xlkaldi.transfer.maps.phone_models import PhoneModels
from xlkaldi.transfer.maps.source_loop import SourceLoop

# On five minutes of training speech, true IPA scored 0.33 to 0.53 and shuffled IPA 0.69 to 0.85.
DOUBTFUL_MISMATCH = 0.58
LEAST_AGREEMENT = 0.75  # halfway from chance to perfect
CHECKED_SECONDS = 200


def mismatch(loop: SourceLoop, inventory: Inventory, speech: Speech, alignments: Sequence[Alignment]) -> float:
    """The articulatory distance from each frame's named phone to the one that `loop` hears, as a share of chance."""
    sample, by_shard = speech.sampled(CHECKED_SECONDS), dict(zip(speech.shards, alignments, strict=True))
    named = Labels.of([by_shard[shard] for shard in sample.shards], inventory, inventory.spoken_phones)
    recognised = Labels.of(loop.decode(sample), loop.model.inventory, loop.phones)
    frames, distances = named.frames_shared_with(recognised).sum((1, 3)), _distances(named.names, recognised.names)
    return (frames * distances).sum() * frames.sum() / max(frames.sum(1) @ distances @ frames.sum(0), 1e-9)


def agreement(target: PhoneModels, source: PhoneModels) -> float:
    """The share of source phones that sound no nearer to a target phone than the one that its name points to."""
    acoustic = state_distances(target, source, kullback_leibler).sum(2)
    named = np.take_along_axis(acoustic, _distances(target.phones, source.phones).argmin(1)[:, None], 1)
    return float(np.average((acoustic >= named).mean(1), weights=np.sqrt(target.frames.min(1)) + 1e-9))


def _distances(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    return np.array([[distance(phone, other) for other in theirs] for phone in ours])
