"""Any other speech encoder (wav2vec 2.0, XLS-R, MMS, HuBERT), through the optional `transformers`."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.features.encoders.checkpoint import CONFIG, SHARD_INDEX, WEIGHTS, Checkpoint, digest_of
from xlkaldi.features.encoders.graph import SAMPLE_RATE
from xlkaldi.features.encoders.hub import WAYS_ON, kept_files
from xlkaldi.runtime.errors import InputError, SetupError

_SETTINGS = (CONFIG, "preprocessor_config.json")
_TRAINING_ONLY = "masked_spec_embed"  # random where a checkpoint leaves it out


def model_folder(checkpoint: Checkpoint) -> Path:
    """Given a name, transformers would ask the network at every use, and prefer a relative folder of that name."""

    def files() -> list[str]:
        shards = sorted(set(checkpoint.shards().values()))
        return [*_SETTINGS, SHARD_INDEX, *shards] if shards else [*_SETTINGS, WEIGHTS]

    if not checkpoint.is_local:
        return kept_files(checkpoint.name, checkpoint.address, files)
    checkpoint.shards()  # which refuses an index that names a pickle
    return Path(checkpoint.name)


def load(checkpoint: Checkpoint, layers: int) -> tuple[Callable[[np.ndarray], np.ndarray], str]:
    """A function from samples to the output of layer `layers`, and the digest of the weights behind it."""
    name = checkpoint.name
    if not find_spec("transformers"):
        problem = f"{name} is neither Whisper nor w2v-BERT 2.0, so it needs PyTorch and transformers"
        raise SetupError(f"{problem}. Install xlkaldi with its `transformers` extra, {WAYS_ON}.")
    from xlkaldi.runtime.pytorch import torch  # noqa: I001  (transformers looks for it on import)
    import transformers

    folder = model_folder(checkpoint)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    fix = f"Give Whisper, or a model like wav2vec 2.0 with {', '.join(_SETTINGS)} and safetensors weights, {WAYS_ON}"
    options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **options)
        # Safetensors only: the other format is a pickle.
        model, report = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, num_hidden_layers=layers, output_loading_info=True, **options
        )
    except Exception as error:  # its errors, PyTorch's and those of safetensors share no base class
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(name, f"transformers cannot load this ({cause})", fix) from None
    if getattr(extractor, "sampling_rate", None) != SAMPLE_RATE or model.config.is_encoder_decoder:
        raise InputError(name, "this is not an encoder of 16 kHz speech", fix)
    if missing := set(report["missing_keys"]) - {_TRAINING_ONLY}:  # transformers fills them with random numbers
        raise checkpoint.fault(WEIGHTS, f"this lacks {min(missing)}")
    if getattr(model.config, "do_stable_layer_norm", False):
        model.encoder.layer_norm = torch.nn.Identity()  # it follows the top layer, and doesn't suit a lower one
    model = model.float().eval()

    def run(samples: np.ndarray) -> np.ndarray:
        torch.set_num_threads(1)
        with torch.inference_mode():
            return model(**extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt"))[0][0].numpy()

    return run, digest_of({key: tensor.numpy() for key, tensor in model.state_dict().items() if key != _TRAINING_ONLY})
