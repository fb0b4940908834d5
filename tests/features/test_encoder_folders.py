import multiprocessing
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import xlkaldi as xk
from tests.features.tiny_whisper import LAYERS, WIDTH, random_weights, write_whisper
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.runtime.cache import clear_features
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.workspace import open_workspace


@pytest.mark.parametrize("kind", ["F16", "BF16"])
def test_half_precision_files_of_the_same_values_are_the_same_encoder(whisper_folder, tmp_path, noise, kind):
    full, half = Encoder.open(str(whisper_folder)), Encoder.open(str(write_whisper(tmp_path / kind, kind=kind)))
    assert half == full and np.array_equal(half.compute(noise), full.compute(noise))


def test_only_the_layers_used_count_in_the_digest(whisper_folder):
    before = [Encoder.open(str(whisper_folder), layer) for layer in (1, 2)]
    write_whisper(whisper_folder, random_weights() | {"layers.1.fc1.bias": np.ones(64, np.float32)})
    assert before[0].verified() == before[0]
    with pytest.raises(SetupError, match="other weights"):
        before[1].verified()


@pytest.mark.parametrize(
    "config, complaint", [({"encoder_attention_heads": 4}, "other weights"), ({"encoder_layers": 1}, "no layer 2")]
)
def test_the_same_weights_in_another_network_are_refused(whisper_folder, config, complaint):
    encoder = Encoder.open(str(whisper_folder))
    write_whisper(whisper_folder, **config)
    with pytest.raises(SetupError, match=f"{complaint}.*`encoder`"):
        encoder.verified()


def test_a_model_finds_a_moved_folder_and_refuses_other_weights(toy, whisper_folder, tmp_path, run_xlkaldi):
    corpus, model = toy.corpus("test"), tmp_path / "model"
    recognizer = xk.train(corpus, toy.lexicon, dev=toy.corpus("dev"), features=whisper_folder)
    recognizer.save(model)
    audio = corpus.utterances[0].audio.path
    heard = recognizer.transcribe(audio).text
    shutil.move(whisper_folder, tmp_path / "moved")
    with pytest.raises(SetupError, match=r"is missing.*`encoder`"):
        xk.Recognizer.load(model)
    with pytest.raises(InputError, match="`encoder`: there is no folder"):
        xk.Recognizer.load(model, "./misspelt")
    with pytest.raises(SetupError, match="other weights"):
        xk.Recognizer.load(model, write_whisper(tmp_path / "other", random_weights(seed=1)))
    result = run_xlkaldi("transcribe", model, audio, "--encoder", "moved", cwd=tmp_path)
    assert heard and result.stdout.split()[1:] == heard.split(), result.stderr


@pytest.mark.parametrize(
    "config",
    [
        *({"encoder_attention_heads": heads} for heads in (None, 0, 5, "2", 2.0)),
        *({"encoder_layers": layers} for layers in (None, 0, 30)),
        {"num_mel_bins": 128},
        {"activation_function": "relu"},
    ],
    ids=str,
)
def test_a_bad_config_is_refused(tmp_path, config):
    with pytest.raises(InputError, match=r"config\.json|lacks"):
        Encoder.open(str(write_whisper(tmp_path, **config)))


@pytest.mark.parametrize(
    "name, values",
    [
        ("conv1.weight", np.zeros((WIDTH, 80))),
        ("embed_positions.weight", np.zeros((100, WIDTH))),
        ("layers.0.fc2.weight", np.zeros((WIDTH, 7))),
        ("layers.0.fc1.bias", None),
        ("conv2.bias", np.full(WIDTH, np.nan)),
    ],
)
def test_a_bad_tensor_is_named(tmp_path, name, values):
    weights = {key: each for key, each in (random_weights() | {name: values}).items() if each is not None}
    with pytest.raises(InputError, match=name):
        Encoder.open(str(write_whisper(tmp_path, weights)))


@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b"version 1: a pointer to a large file", "half"])
def test_a_missing_or_damaged_file_is_named(whisper_folder, file, content):
    whole = (path := whisper_folder / file).read_bytes()
    path.unlink()
    if content is not None:
        path.write_bytes(whole[: len(whole) // 2] if content == "half" else content)
    with pytest.raises(InputError) as raised:
        Encoder.open(str(whisper_folder))
    assert raised.value.place == str(path)


@pytest.mark.parametrize("options", [{"layer": 0}, {"layer": LAYERS + 1}, {"pitch": True}, {"band": "telephone"}])
def test_options_that_do_not_suit_the_encoder_are_named(whisper_folder, options):
    with pytest.raises(InputError, match=f"^`{next(iter(options))}`"):
        FeatureRequest(whisper_folder, **options).resolve([])


def test_another_kind_of_model_asks_for_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SetupError, match=r"`transformers` extra.*`features` mfcc"):
        Encoder.open(str(write_whisper(tmp_path, model_type="wav2vec2", num_hidden_layers=3)))


def test_spawned_workers_give_the_same_frames_as_threads(toy, whisper_folder, empty_cache):
    encoder, frames = Encoder.open(str(whisper_folder)), []
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for workers in (pool, 2):
            clear_features()
            with open_workspace(workers) as workspace:
                frames.append(
                    np.vstack([each.frames() for each in extract(toy.corpus("dev"), encoder, workspace).shards])
                )
    assert np.array_equal(*frames)
