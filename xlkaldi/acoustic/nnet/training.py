"""Training a network on the pdfs of the GMMs' alignments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.nnet.network import Network, neighbours
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.profile import NetworkProfile
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.runtime.adam import Adam
from xlkaldi.runtime.progress import track

# The shares of the loss for a frame's leaf, for its phone state, and for the leaves' priors (label smoothing).
LEAF_SHARE, STATE_SHARE, PRIOR_SHARE = 0.4, 0.5, 0.1
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 3e-3, 0.1, 0.1
LOWEST_LOG_ODDS = -30  # far below this, floats turn subnormal and slow
FEWEST_MINUTES = 4
MEMBERS = 2  # networks that learn apart, each on its own worker, and are then averaged
BATCH_FRAMES, ROUND_STEPS, FEWEST_STEPS = 256, 200, 200
SILENCE_KEPT = 0.2
LEVELS = 16  # to a standard deviation, in frames stored as bytes; dropout is far noisier than this rounding


@dataclass(frozen=True, eq=False)
class Classes:
    """By leaf, its share of the frames and a number for its phone state."""

    priors: np.ndarray
    states: np.ndarray


def gradients(
    parameters: Sequence[np.ndarray], inputs: np.ndarray, leaves: np.ndarray, classes: Classes
) -> list[np.ndarray]:
    """Of the three cross-entropies, summed over the rows of `inputs`."""
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    hidden = np.maximum(inputs @ hidden_weights + hidden_bias, 0)
    outputs = hidden @ output_weights + output_bias
    odds = np.exp(np.maximum(outputs - outputs.max(1, keepdims=True), LOWEST_LOG_ODDS))
    in_state = odds * (classes.states == classes.states[leaves, None])
    error = odds / odds.sum(1, keepdims=True) - in_state * (STATE_SHARE / in_state.sum(1, keepdims=True))
    error -= PRIOR_SHARE * classes.priors
    error[np.arange(len(leaves)), leaves] -= LEAF_SHARE
    hidden_error = (error @ output_weights.T) * (hidden > 0)
    return [inputs.T @ hidden_error, hidden_error.sum(0), hidden.T @ error, error.sum(0)]


class Learner:
    """Parameters, ordered as `gradients` takes them, that will be stepped `total_steps` times."""

    def __init__(self, inputs: int, hidden: int, classes: Classes, total_steps: int, random: np.random.Generator):
        self.classes, self.random = classes, random
        self.parameters = [
            random.standard_normal((inputs, hidden), np.float32) * (0.5 / inputs) ** 0.5,
            np.zeros(hidden, np.float32),
            np.zeros((hidden, len(classes.priors)), np.float32),
            np.log(classes.priors),
        ]
        decays = [WEIGHT_DECAY * (each.ndim == 2) for each in self.parameters]
        self.optimizer = Adam(self.parameters, decays, total_steps, LEARNING_RATE, WARM_UP, floor=1e-6)

    def step(self, inputs: np.ndarray, leaves: np.ndarray) -> None:
        self.optimizer.step(gradients(self.parameters, inputs, leaves, self.classes))


def network_settings(speech: Speech) -> NetworkProfile:
    """With more speech, the network is wider and sees each frame less often. Pauses don't count."""
    usual, plenty = speech.front_end.profile.network, max(speech.active_seconds / 600, 1)
    hidden = 16 * round(usual.hidden / 16 * plenty**0.25)
    return replace(usual, hidden=hidden, epochs=usual.epochs * max(plenty**-0.4, 0.25))


def network_helps(front_end: FrontEnd, minutes: float) -> bool:
    return front_end.profile.network.by_default and minutes >= FEWEST_MINUTES


def with_network(trained: Trained, speech: Speech, seed: int) -> Trained:
    """`speech` holds the front-end frames of the utterances that `trained` has aligned."""
    assert [shard.ids for shard in speech.shards] == [shard.ids for shard in trained.speech.shards]
    model, settings = trained.model, network_settings(speech)
    random = np.random.default_rng(seed)
    examples = _Examples.store(trained, speech if model.network_reads_front_end else trained.speech, settings, random)
    counts = np.bincount(examples.leaves, minlength=model.tree.pdf_count) + 1
    classes = Classes((counts / counts.sum()).astype(np.float32), model.phone_states)
    steps = max(math.ceil(settings.epochs * len(examples.leaves) / BATCH_FRAMES), FEWEST_STEPS)
    inputs = len(settings.offsets) * len(examples.scale)
    learners = [Learner(inputs, settings.hidden, classes, steps, own) for own in random.spawn(MEMBERS)]
    train_round = partial(_train_round, examples=examples, dropout=settings.dropout)
    rounds = range(math.ceil(steps / ROUND_STEPS))
    for _ in track(rounds, "Training the network", len(rounds)):
        learners = list(speech.workspace.map(train_round, learners))
    examples.path.unlink()
    return replace(trained, model=replace(model, network=_averaged(learners, examples, classes, settings)))


@dataclass(frozen=True, eq=False)
class _Examples:
    """Frames of all shards in one file, so that a batch mixes speakers without holding the speech in memory."""

    path: Path
    scale: np.ndarray  # gives the frames unit power
    rows: np.ndarray  # (examples, offsets), of the file
    leaves: np.ndarray

    @classmethod
    def store(
        cls, trained: Trained, inputs: Speech, settings: NetworkProfile, random: np.random.Generator
    ) -> "_Examples":
        model, path = trained.model, inputs.workspace.new_path(".bytes")
        edges = np.cumsum([0, *(shard.offsets[-1] for shard in inputs.shards)]).tolist()
        scale = (np.maximum(sum(inputs.map(_squares)) / edges[-1], 1e-10) ** -0.5).astype(np.float32)
        offsets, rows, leaves = np.array(settings.offsets), [], []
        for first, shard, alignment in zip(edges[:-1], inputs.shards, trained.alignments, strict=True):
            frames = shard.frames()
            frames *= LEVELS * scale
            with path.open("ab") as file:  # writing through a memory map would crash on a full disk
                file.write(frames.round(out=frames).clip(-127, 127, out=frames).astype(np.int8).tobytes())
            spoken = model.inventory.is_speech[alignment.units]
            kept = alignment.aligned & (spoken | (random.random(len(frames)) < SILENCE_KEPT))
            seen = [first + span.start + neighbours(span.stop - span.start, offsets) for span in shard.spans]
            rows.append(np.concatenate(seen, dtype=np.int32)[kept])
            leaves.append(alignment.pdfs(model.tree)[kept])
        return cls(path, scale, np.concatenate(rows), np.concatenate(leaves))


def _squares(shard: Shard) -> np.ndarray:
    frames = shard.frames()
    return np.einsum("td,td->d", frames, frames)


def _train_round(learner: Learner, examples: _Examples, dropout: float) -> Learner:
    """One round of steps."""
    frames = np.asarray(np.memmap(examples.path, np.int8, "r")).reshape(-1, len(examples.scale))
    random = learner.random
    size, count = BATCH_FRAMES * len(learner.parameters[0]), len(examples.leaves)
    # Drawing a mask for each batch would take longer than the step, so each takes a random stretch of this one.
    masks = (random.random(2 * size, np.float32) >= dropout) / np.float32(LEVELS * (1 - dropout))
    wanted = BATCH_FRAMES * min(ROUND_STEPS, learner.optimizer.total_steps - learner.optimizer.steps)
    for batch in np.resize(random.permutation(count), wanted).reshape(-1, BATCH_FRAMES):
        inputs = frames[examples.rows[batch]].ravel() * masks[random.integers(size) :][:size]
        learner.step(inputs.reshape(BATCH_FRAMES, -1), examples.leaves[batch])
    return learner


def _averaged(learners: Sequence[Learner], examples: _Examples, classes: Classes, settings: NetworkProfile) -> Network:
    """Side by side, the members are one network. Dividing by the priors turns its posteriors into likelihoods."""
    hidden_weights, hidden_bias, output_weights, output_bias = zip(*(each.parameters for each in learners), strict=True)
    return Network(
        np.array(settings.offsets),
        np.hstack(hidden_weights).reshape(len(settings.offsets), len(examples.scale), -1) * examples.scale[:, None],
        np.hstack(hidden_bias),
        np.vstack(output_weights) / len(learners),
        np.mean(output_bias, 0) - np.log(classes.priors),
        np.array(settings.mix, np.float32),
        settings.reads_front_end,
    )
