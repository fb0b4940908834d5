"""Training one member of a `Network` in PyTorch. No other module of the acoustic model imports it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from xlkaldi.acoustic.nnet.training import LEVELS, LOSS_WEIGHTS, Examples
from xlkaldi.features.profile import NetworkProfile
from xlkaldi.runtime.pytorch import torch

functional = torch.nn.functional
Parameters = Mapping[str, torch.Tensor]  # by the names of `Network`'s fields

WIDTH = 192
CHUNKS, CHUNK_FRAMES = 16, 32  # a batch is stretches from anywhere in the speech
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 3e-3, 0.1, 0.1
HIDDEN_DROPOUT, FRAME_DROPOUT = 0.1, 0.05
LABEL_SMOOTHING = 0.1  # towards the priors
# Products in 16 bits halve the time where the processor has them, and elsewhere are far slower.
HAS_BFLOAT16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()

_lock, _counts_to_restore = threading.Lock(), list[int]()


def train_member(seed: int, examples: Examples, profile: NetworkProfile, steps: int) -> dict[str, np.ndarray]:
    """On one thread and its own random numbers, so that the result doesn't depend on the workers."""
    with _on_one_thread(), torch.enable_grad():
        parameters = _trained(np.random.default_rng(seed), examples, profile, steps)
    arrays = {name: values.detach().numpy() for name, values in parameters.items()}
    return arrays | {"projection": arrays["projection"] * examples.scale[:, None] / LEVELS}


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """A new thread inherits the count that was set last, so members that overlap all restore what the first found."""
    with _lock:
        found = torch.get_num_threads()
        _counts_to_restore.append(_counts_to_restore[0] if _counts_to_restore else found)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_counts_to_restore.pop())


def log_posteriors(
    parameters: Parameters,
    dilations: Sequence[int],
    head_sizes: Sequence[int],
    inputs: torch.Tensor,
    dropout: Callable[[torch.Tensor], torch.Tensor] = lambda values: values,
) -> torch.Tensor:
    """From (chunks, frames, inputs) to (chunks, frames, outputs)."""
    hidden = inputs @ parameters["projection"] + parameters["projection_bias"]
    for gap, weights, bias in zip(dilations, parameters["convolutions"], parameters["convolution_bias"], strict=True):
        padded = functional.pad(functional.layer_norm(hidden, hidden.shape[-1:]), (0, 0, gap, gap))
        seen = torch.cat([padded[:, : -2 * gap], padded[:, gap:-gap], padded[:, 2 * gap :]], -1)
        hidden = hidden + dropout(functional.gelu(seen @ weights + bias, approximate="tanh"))
    logits = (
        dropout(functional.layer_norm(hidden, hidden.shape[-1:])) @ parameters["output"] + parameters["output_bias"]
    )
    return torch.cat([head.log_softmax(-1) for head in logits.float().split(list(head_sizes), -1)], -1)


def _trained(random: np.random.Generator, examples: Examples, profile: NetworkProfile, steps: int) -> Parameters:
    frames, sizes = examples.frames(), examples.head_sizes.tolist()
    parameters = _initial(random, frames.shape[1], len(profile.dilations), sum(sizes))
    optimizer = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    weights = torch.tensor(LOSS_WEIGHTS)
    smoothing = torch.from_numpy(LABEL_SMOOTHING * examples.priors() * np.repeat(weights.numpy(), sizes))
    drop_inputs = _Dropout(random, profile.dropout, frames.shape[1])
    drop_hidden = _Dropout(random, HIDDEN_DROPOUT, WIDTH)
    for step in range(steps):
        rows = (random.integers(len(frames), size=(CHUNKS, 1)) + np.arange(CHUNK_FRAMES)) % len(frames)
        gains = (random.random((*rows.shape, 1)) >= FRAME_DROPOUT) / np.float32(LEVELS)
        inputs = drop_inputs(torch.from_numpy(frames[rows] * gains))
        targets = torch.from_numpy(examples.outputs_of_pdf.T[examples.pdfs[rows]])
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            outputs = log_posteriors(parameters, profile.dilations, sizes, inputs, drop_hidden)
        loss = -((1 - LABEL_SMOOTHING) * outputs.gather(-1, targets) @ weights + outputs @ smoothing).mean()
        optimizer.zero_grad()
        loss.backward()
        rate = min((step + 1) / steps / WARM_UP, (1 - step / steps) / (1 - WARM_UP))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
        optimizer.step()
    return parameters


def _initial(random: np.random.Generator, inputs: int, blocks: int, outputs: int) -> Parameters:
    arrays = {
        "projection": random.uniform(-1, 1, (inputs, WIDTH)) / inputs**0.5,
        "projection_bias": np.zeros(WIDTH),
        "convolutions": random.uniform(-1, 1, (blocks, 3 * WIDTH, WIDTH)) / (3 * WIDTH) ** 0.5,
        "convolution_bias": np.zeros((blocks, WIDTH)),
        "output": np.zeros((WIDTH, outputs)),
        "output_bias": np.zeros(outputs),
    }
    return {name: torch.tensor(values, dtype=torch.float32, requires_grad=True) for name, values in arrays.items()}


class _Dropout:
    """Drawing a mask for each batch would take longer than the step, so each takes a random stretch of a long one."""

    def __init__(self, random: np.random.Generator, rate: float, width: int) -> None:
        self._random, self._size = random, CHUNKS * CHUNK_FRAMES * width
        self._mask = torch.from_numpy((random.random(2 * self._size) >= rate) / np.float32(1 - rate))

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return values * self._mask[self._random.integers(self._size) :][: self._size].view(values.shape)
