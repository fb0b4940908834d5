"""What needs the `transformers` extra. One test downloads openai/whisper-tiny, and the slow one wav2vec 2.0."""

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.features.encoders import whisper
from xlkaldi.features.encoders.checkpoint import Checkpoint
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.encoders.hub import encoder_folder
from xlkaldi.features.encoders.other_models import model_folder
from xlkaldi.features.encoders.whisper import build_graph, log_mel
from xlkaldi.runtime.errors import InputError

pytestmark = pytest.mark.usefixtures("transformers")
WAV2VEC = "facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def speech(toy):
    """30 s, the only length that Whisper takes in transformers."""
    return np.concatenate([each.audio.read(16000) for each in toy.corpus()])[: 30 * 16000]


@pytest.mark.parametrize("bins", [80, 128])
def test_log_mel_agrees(speech, bins):
    from transformers import WhisperFeatureExtractor

    expected = WhisperFeatureExtractor(bins)(speech, sampling_rate=16000).input_features[0].T
    assert np.abs(log_mel(speech, bins) - expected).max() < 1e-3


def test_a_whisper_layer_agrees(speech):
    import torch
    from transformers import WhisperModel

    folder, layer = model_folder(Checkpoint("openai/whisper-tiny")), 2
    model = WhisperModel.from_pretrained(folder, use_safetensors=True).eval()
    with torch.inference_mode():
        states = model.encoder(torch.tensor(log_mel(speech, 80).T[None]), output_hidden_states=True).hidden_states
    expected, weights = states[layer][0].numpy(), whisper.read_weights(Checkpoint(str(folder)), layer)
    exact, integer = (
        whisper.runner(build_graph(weights, layer, model.config.encoder_attention_heads, quantize))(speech)
        for quantize in (False, True)
    )
    assert np.linalg.norm(exact - expected) < 1e-4 * np.linalg.norm(expected)
    assert np.corrcoef((integer - integer.mean(0)).ravel(), (expected - expected.mean(0)).ravel())[0, 1] > 0.99


@pytest.mark.slow
def test_wav2vec_works_from_end_to_end_and_then_offline(toy, tmp_path, word_error_rate, run_xlkaldi, request):
    recognizer = xk.train(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), features=WAV2VEC, layer=3)
    assert recognizer.acoustic_model.space.front_end.frame_rate == 50
    assert word_error_rate(recognizer, toy.corpus("test")) < 15
    recognizer.save(tmp_path / "model")
    audio, downloaded = toy.corpus("test").utterances[0].audio.path, encoder_folder().resolve()
    heard = recognizer.transcribe(audio).text

    hub = request.getfixturevalue("hub")
    encoder_folder().symlink_to(downloaded)
    (tmp_path / WAV2VEC).mkdir(parents=True)
    result = run_xlkaldi("transcribe", "model", audio, cwd=tmp_path)
    assert result.stdout.split()[1:] == heard.split(), result.stderr
    assert not hub.requests


@pytest.fixture
def tiny_xlsr(tmp_path):
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32, "conv_dim": [16] * 7}
    model = Wav2Vec2Model(Wav2Vec2Config(num_hidden_layers=3, do_stable_layer_norm=True, **sizes)).eval()
    model.save_pretrained(tmp_path)
    Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    return model


def test_a_cut_model_gives_the_whole_models_hidden_layer(tiny_xlsr, tmp_path, noise):
    import torch

    with torch.inference_mode():
        expected = tiny_xlsr(torch.tensor(noise[None]), output_hidden_states=True).hidden_states[2][0].numpy()
    frames = Encoder.open(str(tmp_path), 2).compute(noise)
    assert len(frames) == 50 and np.allclose(frames[:49], expected, atol=2e-3)


def test_missing_and_damaged_weights_are_refused(tiny_xlsr, tmp_path):
    del tiny_xlsr.encoder.layers[1:]
    tiny_xlsr.save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"lacks encoder\.layers\.1"):
        Encoder.open(str(tmp_path), 2)
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="cannot load"):
        Encoder.open(str(tmp_path), 2)
