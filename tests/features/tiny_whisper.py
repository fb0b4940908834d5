"""A small Whisper with random weights, written as Hugging Face publishes one."""

import json
import struct

import numpy as np

LAYERS, WIDTH, HEADS, HIDDEN, BINS = 3, 48, 2, 64, 80
CONFIG = {
    "model_type": "whisper",
    "encoder_layers": LAYERS,
    "encoder_attention_heads": HEADS,
    "encoder_ffn_dim": HIDDEN,
    "d_model": WIDTH,
    "num_mel_bins": BINS,
}


def random_weights(seed=0):
    """Every value is exact in F16 and BF16 too."""
    random = np.random.default_rng(seed)

    def draw(*shape, scale=256):
        return (random.integers(-40, 41, shape) / scale).astype(np.float32)

    weights = {"embed_positions.weight": draw(1500, WIDTH, scale=4096)}
    shapes = {"conv1": (WIDTH, BINS, 3), "conv2": (WIDTH, WIDTH, 3)}
    for layer in (f"layers.{number}" for number in range(LAYERS)):
        shapes |= {f"{layer}.self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.fc1": (HIDDEN, WIDTH), f"{layer}.fc2": (WIDTH, HIDDEN)}
        shapes |= {f"{layer}.{part}_layer_norm": (WIDTH,) for part in ("self_attn", "final")}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = draw(*shape) if len(shape) > 1 else 1 + draw(*shape, scale=128)
        if not name.endswith("k_proj"):
            weights[f"{name}.bias"] = draw(shape[0])
    return weights


def write_whisper(folder, weights=None, kind="F32", **config):
    tensors = {f"model.encoder.{name}": values for name, values in (weights or random_weights()).items()}
    decoder = {"model.decoder.embed_tokens.weight": np.ones((2000, WIDTH), "<f4")}
    return write_checkpoint(folder, decoder | tensors, CONFIG | config, kind)


def write_checkpoint(folder, tensors, config, kind="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        if kind == "BF16":
            content = values.view("<u2")[..., 1::2].tobytes()
        else:
            content = values.astype(f"<f{int(kind[1:]) // 8}").tobytes()
        header[name] = {"dtype": kind, "shape": values.shape, "data_offsets": [len(data), len(data) + len(content)]}
        data += content
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (folder / "config.json").write_text(json.dumps(config))
    return folder
