"""Adding a network to a model: what it learns from the GMMs' alignments, and how its heads score the pdfs."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation

from xlkaldi.acoustic.gmm.training import Trained, with_transitions
from xlkaldi.acoustic.hmm.tree import CENTRE, Node, choice
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.nnet.network import Network
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Shard, Speech

FEWEST_MINUTES = 4
MEMBERS = 2  # networks that learn apart, each on its own worker, and are then averaged
# The heads tell a frame's tied state, its phone's state, its tone, and its phone's place in the word.
LOSS_WEIGHTS = 1.0, 0.5, 0.5, 0.3
SCORE_WEIGHTS = 1.0, 0.0, 0.3, 0.5
PRIOR_SCALE = 0.8
STEPS, STEP_FRAMES, FEWEST_STEPS = 700, 36_000, 200  # steps grow with the square root of the frames
PAUSE_EDGE_SECONDS = 0.2  # of a pause is kept beside speech; of the rest, one stretch of this length in five
LEVELS = 16  # to a standard deviation, in frames stored as bytes; dropout is far noisier than this rounding


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames of all shards in one file, so that a batch mixes speakers without holding the speech in memory."""

    path: Path
    scale: np.ndarray  # multiplies frames to give the stored bytes
    pdfs: np.ndarray  # of each frame
    outputs_of_pdf: np.ndarray  # (heads, pdfs)
    head_sizes: np.ndarray

    def frames(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int8, "r")).reshape(-1, len(self.scale))

    def priors(self) -> np.ndarray:
        """Each output's share of the frames, in its head."""
        by_pdf = np.bincount(self.pdfs, minlength=self.outputs_of_pdf.shape[1])
        counts = 1 + np.bincount(self.outputs_of_pdf.ravel(), np.tile(by_pdf, len(self.head_sizes)))
        heads = np.split(counts, np.cumsum(self.head_sizes)[:-1])
        return np.concatenate([head / head.sum() for head in heads]).astype(np.float32)


def network_helps(front_end: FrontEnd, minutes: float) -> bool:
    return front_end.profile.network.by_default and minutes >= FEWEST_MINUTES


def with_network(trained: Trained, speech: Speech, seed: int) -> Trained:
    """`speech` holds the front-end frames of the utterances that `trained` has aligned.

    The model's pdfs are split, so a graph of the model without the network doesn't fit it.
    """
    from xlkaldi.acoustic.nnet.autograd import train_member

    assert [shard.ids for shard in speech.shards] == [shard.ids for shard in trained.speech.shards]
    profile, (trained, tied_states) = speech.front_end.profile.network, _with_split_pdfs(trained)
    examples = _examples(trained, speech if profile.reads_front_end else trained.speech, tied_states)
    steps = max(round(STEPS * (len(examples.pdfs) / STEP_FRAMES) ** 0.5), FEWEST_STEPS)
    train = partial(train_member, examples=examples, profile=profile, steps=steps)
    seeds = np.random.SeedSequence(seed).generate_state(MEMBERS).tolist()
    members = list(speech.workspace.map(train, seeds, title="Training the network"))
    examples.path.unlink()
    network = Network(
        dilations=np.array(profile.dilations),
        **{name: np.stack([member[name] for member in members]) for name in members[0]},
        head_sizes=examples.head_sizes,
        head_weights=np.array(SCORE_WEIGHTS, np.float32),
        log_priors=PRIOR_SCALE * np.log(examples.priors()),
        outputs_of_pdf=examples.outputs_of_pdf,
        mix=np.array(profile.mix, np.float32),
        reads_front_end=profile.reads_front_end,
    )
    return replace(trained, model=replace(trained.model, network=network))


def _with_split_pdfs(trained: Trained) -> tuple[Trained, np.ndarray]:
    """A pdf for each tone and word position in each old one, which the network can tell apart with less speech than
    Gaussians can. Each keeps its old Gaussians. Also gives the old pdf of each new one.
    """
    model, parents = trained.model, list[int]()
    inventory, table = model.inventory, model.hmms.table
    groups = inventory.grouped_by(lambda unit: (unit.tone, unit.position))

    def split(pdf: int) -> Node:
        units = set(table.unit[1:][table.pdf[1:] == pdf].tolist())
        used = [group for group in groups if group & units] or groups[:1]
        parents.extend([pdf] * len(used))
        return choice(CENTRE, list(zip(used, range(len(parents) - len(used), len(parents)), strict=True)))

    tree = model.tree.grafted(cache(split))
    old = np.array(parents)
    occupancy = sum(
        np.bincount(each.pdfs(tree)[each.aligned], minlength=len(old)).astype(float) for each in trained.alignments
    )
    mixtures, unadapted = model.mixtures.of_pdfs(old), model.unadapted and model.unadapted.of_pdfs(old)
    model = AcousticModel.assemble(model.space, inventory, tree, mixtures, np.asarray(occupancy), unadapted)
    return with_transitions(replace(trained, model=model)), old


def _examples(trained: Trained, inputs: Speech, tied_states: np.ndarray) -> Examples:
    model, path = trained.model, inputs.workspace.new_path(".bytes")
    power = sum(inputs.map(_squares)) / sum(shard.offsets[-1] for shard in inputs.shards)
    scale = (LEVELS * np.maximum(power, 1e-10) ** -0.5).astype(np.float32)
    edge, pdfs = round(PAUSE_EDGE_SECONDS * inputs.front_end.frame_rate), []
    for shard, alignment in zip(inputs.shards, trained.alignments, strict=True):
        near_speech = binary_dilation(model.inventory.is_speech[alignment.units], iterations=edge)
        kept = alignment.aligned & (near_speech | (np.arange(len(near_speech)) // edge % 5 == 0))
        with path.open("ab") as file:  # writing through a memory map would crash on a full disk
            file.write((shard.frames()[kept] * scale).round().clip(-127, 127).astype(np.int8).tobytes())
        pdfs.append(alignment.pdfs(model.tree)[kept])

    units, states = (
        list(map(model.inventory.unit, model.leaf_units)),
        model.hmms.table.state[model.hmms.transition_of_pdf],
    )
    heads = [
        _numbered(tied_states.tolist()),
        _numbered(model.phone_states.tolist()),
        _numbered(zip((unit.tone for unit in units), model.spoken_leaves.tolist(), strict=True)),
        _numbered(zip((unit.position for unit in units), states.tolist(), strict=True)),
    ]
    sizes = np.max(heads, 1) + 1
    return Examples(path, scale, np.concatenate(pdfs), heads + (np.cumsum(sizes) - sizes)[:, None], sizes)


def _squares(shard: Shard) -> np.ndarray:
    frames = shard.frames()
    return np.einsum("td,td->d", frames, frames)


def _numbered(classes: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(each, len(numbers)) for each in classes]
