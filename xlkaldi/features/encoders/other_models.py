"""Any other speech encoder (wav2vec 2.0, XLS-R, MMS, HuBERT), through the optional `transformers`."""

from collections.abc import Callable

import numpy as np

from xlkaldi.features.encoders.checkpoint import WAYS_ON, digest_of, download_failure
from xlkaldi.features.encoders.log_mel import SAMPLE_RATE
from xlkaldi.runtime.errors import InputError, SetupError


def load(name: str, layers: int) -> tuple[Callable[[np.ndarray], np.ndarray], str]:
    """A function from samples to the output of layer `layers`, and the digest of the weights behind it."""
    try:
        import torch
        import transformers
    except ImportError:
        problem = f"{name} is not a Whisper model, so it needs PyTorch and transformers"
        raise SetupError(f"{problem}. Install xlkaldi with its `transformers` extra, {WAYS_ON}.") from None

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
        # Safetensors only: the other format is a pickle.
        model = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, num_hidden_layers=layers
        )
    except (OSError, ValueError) as error:
        raise download_failure(name, error) from None
    if getattr(extractor, "sampling_rate", None) != SAMPLE_RATE or model.config.is_encoder_decoder:
        raise InputError(name, "this is not an encoder of 16 kHz speech", "Give Whisper or a model like wav2vec 2.0")
    model = model.float().eval()

    def run(samples: np.ndarray) -> np.ndarray:
        torch.set_num_threads(1)
        with torch.inference_mode():
            return model(**extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt"))[0][0].numpy()

    # The mask embedding serves only in training, and is random where a checkpoint leaves it out.
    weights = {key: tensor.numpy() for key, tensor in model.state_dict().items() if key != "masked_spec_embed"}
    return run, digest_of(weights)
