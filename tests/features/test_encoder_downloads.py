import json
import subprocess
import sys

import numpy as np
import pytest

from tests.features.tiny_whisper import random_weights, write_whisper
from xlkaldi.cli.doctor import doctor
from xlkaldi.features import request
from xlkaldi.features.encoders.downloads import encoder_folder, kept_files
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.request import FeatureRequest
from xlkaldi.runtime.errors import SetupError


def test_only_the_layers_used_are_fetched(hub):
    assert Encoder.open(hub.name, 1) == Encoder.open(str(hub.folder), 1)
    header = 8 + int.from_bytes((hub.folder / "model.safetensors").read_bytes()[:8], "little")
    needed = [values for name, values in random_weights().items() if not name.startswith(("layers.1", "layers.2"))]
    assert sum(end - start for start, end in hub.spans) == header + sum(values.nbytes for values in needed)
    assert hub.requests.count("/storage/model.safetensors") == len(hub.spans)
    assert all(path.endswith(("config.json", "model.safetensors")) for path in hub.requests)


def test_a_second_use_needs_no_server(hub, forget, noise):
    frames = Encoder.open(hub.name).compute(noise)
    hub.stop()
    forget()
    assert np.array_equal(Encoder.open(hub.name).compute(noise), frames)


def test_doctor_lists_what_is_downloaded(hub, capsys):
    Encoder.open(hub.name, 1)
    kept_files(hub.name, ["config.json"])
    doctor()
    listed = [line[10:] for line in capsys.readouterr().out.splitlines() if line.startswith("encoder")]
    assert listed == [f"{hub.name}, layer 1, 0 MB", f"{hub.name}, all layers, 0 MB"]


@pytest.mark.parametrize("name, stopped", [("someone/else", False), ("someone/whisper", True), ("whisper", False)])
def test_a_wrong_name_or_no_network_gives_one_message(hub, toy, run_xlkaldi, tmp_path, name, stopped):
    if stopped:
        hub.stop()
    result = run_xlkaldi("train", toy.folder, "--features", name, "--out", tmp_path / "model")
    (message,) = result.stderr.splitlines()
    assert result.returncode == 1 and message.startswith("error: ") and "--features mfcc" in message
    assert len(hub.requests) <= 1


@pytest.mark.parametrize("fault", ["no ranges", "fails midway", "login page", "cut short", "no weights", "heads"])
def test_a_failed_download_names_the_way_on_and_leaves_nothing(hub, forget, fault):
    weights = hub.folder / "model.safetensors"
    hub.serves_ranges, hub.fails = fault != "no ranges", lambda number: fault == "fails midway" and number > 5
    {
        "login page": lambda: (hub.folder / "config.json").write_text("<html>Sign in</html>"),
        "cut short": lambda: weights.write_bytes(weights.read_bytes()[:500_000]),
        "no weights": weights.unlink,
        "heads": lambda: write_whisper(hub.folder, encoder_attention_heads=5),
    }.get(fault, lambda: None)()
    with pytest.raises(SetupError, match="--features mfcc"):
        Encoder.open(hub.name)
    assert not list(encoder_folder().glob("*"))


def test_a_passing_failure_does_not_undo_a_download(hub):
    hub.fails = lambda number: number == 6
    assert Encoder.open(hub.name, 1) == Encoder.open(str(hub.folder), 1)


@pytest.mark.parametrize("ending", ["v1.json", "1.json", "1.onnx"])
@pytest.mark.parametrize("content", [b"\xff", b"[1]", b"{}"])
def test_a_damaged_copy_is_fetched_again(hub, forget, contents, ending, content):
    encoder, whole = Encoder.open(hub.name, 1), contents(encoder_folder())
    (path,) = encoder_folder().glob("*." + ending)
    path.write_bytes(content)
    forget()
    assert encoder.verified() == encoder and contents(encoder_folder()) == whole


@pytest.mark.parametrize("ending, key, value", [("1.json", "weights", "0" * 64), ("v1.json", "encoder_layers", 9)])
def test_a_record_that_is_wrong_but_well_formed_is_not_used(hub, forget, ending, key, value):
    encoder = Encoder.open(hub.name, 1), Encoder.open(hub.name)
    (path,) = encoder_folder().glob(f"*.{ending}")
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    forget()
    assert (Encoder.open(hub.name, 1), Encoder.open(hub.name)) == encoder


def test_later_downloads_are_of_the_revision_first_fetched(hub, forget):
    Encoder.open(hub.name, 1)
    first = write_whisper(hub.folder / hub.commit)
    write_whisper(hub.folder, random_weights(seed=1))
    hub.commit = "b" * 40
    forget()
    assert Encoder.open(hub.name, 2) == Encoder.open(str(first), 2) != Encoder.open(str(hub.folder), 2)


def test_an_encoder_that_cannot_be_kept_is_still_used(hub, caplog):
    encoder_folder().write_text("in the way")
    assert Encoder.open(hub.name, 1) == Encoder.open(str(hub.folder), 1)
    assert "XLKALDI_CACHE" in caplog.text


def test_a_damaged_copy_with_no_network_names_the_way_on(hub, forget):
    encoder = Encoder.open(hub.name, 1)
    next(encoder_folder().glob("*.onnx")).write_bytes(b"")
    hub.stop()
    forget()
    with pytest.raises(SetupError, match="--features mfcc"):
        encoder.verified()


def test_whole_files_are_fetched_once_and_again_if_damaged(hub):
    path = kept_files(hub.name, ["config.json"]) / "config.json"
    path.write_text("damaged")
    kept_files(hub.name, ["config.json"])
    hub.stop()
    assert kept_files(hub.name, ["config.json"]) == path.parent
    assert json.loads(path.read_text())["model_type"] == "whisper"


def test_a_later_folder_of_the_same_name_counts_only_when_typed(hub, forget, tmp_path, monkeypatch):
    encoder = FeatureRequest(hub.name).resolve([])
    folder = write_whisper(tmp_path / hub.name, random_weights(seed=1))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(request, "DEFAULT_FEATURES", hub.name)
    forget()
    assert encoder.verified() == FeatureRequest().resolve([]) == FeatureRequest().resolve([], like=encoder) == encoder
    assert FeatureRequest(layer=1).resolve([], like=encoder).name == hub.name
    assert FeatureRequest(hub.name).resolve([], like=encoder).name == str(folder.resolve())


def test_mfcc_loads_no_encoder_library_and_downloads_nothing(hub, toy):
    script = """
import sys, xlkaldi as xk, xlkaldi.cli.main
corpus, lexicon = xk.Corpus.read(sys.argv[1], split="test"), xk.Lexicon.read(sys.argv[1] + "/lexicon.txt")
xk.port(corpus, lexicon, method="sce", features="mfcc").transcribe_corpus(corpus)
print(*{"onnx", "onnxruntime", "huggingface_hub", "torch"} & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script, toy.folder], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()) == (0, []), result.stderr
    assert not hub.requests and not encoder_folder().exists()


def test_an_encoder_can_be_downloaded_ahead_of_time(hub):
    command = [sys.executable, "-m", "xlkaldi.features.encoders", hub.name, "--layer", "1"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "whisper layer 1 is ready\n"
    hub.stop()
    assert Encoder.open(hub.name, 1).layer == 1
