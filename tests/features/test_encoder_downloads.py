import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.features.tiny_whisper import random_weights, write_whisper
from xlkaldi.cli.doctor import doctor
from xlkaldi.features import request
from xlkaldi.features.encoders.checkpoint import Checkpoint
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.encoders.hub import FIXED_COMMITS, encoder_folder, kept_files
from xlkaldi.features.encoders.other_models import model_folder
from xlkaldi.features.front_end import restore_front_end
from xlkaldi.features.request import FeatureRequest
from xlkaldi.runtime.errors import InputError, SetupError


def test_only_the_layers_used_are_fetched(hub):
    assert Encoder.open(hub.name, 1) == Encoder.open(str(hub.folder), 1)
    header = 8 + int.from_bytes((hub.folder / "model.safetensors").read_bytes()[:8], "little")
    needed = [values for name, values in random_weights().items() if not name.startswith(("layers.1", "layers.2"))]
    assert sum(end - start for start, end in hub.spans) == 1 + header + sum(values.nbytes for values in needed)
    assert hub.requests.count("/storage/model.safetensors") == len(hub.spans) < 7
    assert all(path.endswith(("config.json", "model.safetensors")) for path in hub.requests)


def test_a_second_use_needs_no_server(hub, forget, noise):
    frames = Encoder.open(hub.name).compute(noise)
    hub.stop()
    forget()
    assert np.array_equal(Encoder.open(hub.name).compute(noise), frames)


def test_doctor_lists_what_is_downloaded(hub, capsys):
    Encoder.open(hub.name, 1)
    kept_files(hub.name, hub.name, lambda: ["config.json"])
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
def test_a_failed_download_names_the_way_on_and_keeps_no_encoder(hub, forget, fault):
    weights = hub.folder / "model.safetensors"
    hub.serves_ranges, hub.fails = fault != "no ranges", lambda number: fault == "fails midway" and number > 3
    {
        "login page": lambda: (hub.folder / "config.json").write_text("<html>Sign in</html>"),
        "cut short": lambda: weights.write_bytes(weights.read_bytes()[:500_000]),
        "no weights": weights.unlink,
        "heads": lambda: write_whisper(hub.folder, encoder_attention_heads=5),
    }.get(fault, lambda: None)()
    with pytest.raises(SetupError, match="`features` mfcc"):
        Encoder.open(hub.name)
    assert not list(encoder_folder().glob("*.json")) + list(encoder_folder().glob("*.onnx"))


def test_a_passing_failure_does_not_undo_a_download(hub):
    hub.fails = lambda number: number == 4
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
    with pytest.raises(SetupError, match="`features` mfcc"):
        encoder.verified()


def test_whole_files_are_fetched_once_and_again_if_damaged(hub):
    path = kept_files(hub.name, hub.name, lambda: ["config.json"]) / "config.json"
    path.write_text("damaged")
    kept_files(hub.name, hub.name, lambda: ["config.json"])
    hub.stop()
    assert kept_files(hub.name, hub.name, lambda: ["config.json"]) == path.parent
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


def move_main(hub, seed=1):
    write_whisper(hub.folder / hub.commit)
    write_whisper(hub.folder, random_weights(seed=seed))
    hub.commit = "b" * 40


def shard(folder):
    """Splits the weights between two files, as transformers does."""
    content = (folder / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    entries = [each for each in json.loads(content[8:start]).items() if each[0] != "__metadata__"]
    files = {}
    for number in (0, 1):
        header, data, file = {}, b"", f"model-0000{number + 1}-of-00002.safetensors"
        for name, entry in entries[number::2]:
            values = content[start:][slice(*entry["data_offsets"])]
            header[name], files[name] = entry | {"data_offsets": [len(data), len(data) + len(values)]}, file
            data += values
        text = json.dumps(header).encode()
        (folder / file).write_bytes(len(text).to_bytes(8, "little") + text + data)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    (folder / "model.safetensors").unlink()


@pytest.mark.parametrize("newer_is_kept", [False, True])
def test_a_model_gets_its_weights_after_main_has_moved(hub, forget, noise, newer_is_kept):
    encoder = Encoder.open(hub.name)
    frames, stored = encoder.compute(noise), json.dumps(encoder.settings())
    assert json.loads(stored)["revision"] == "a" * 40
    move_main(hub)
    shutil.rmtree(encoder_folder())
    forget()
    assert not newer_is_kept or Encoder.open(hub.name) != encoder
    assert np.array_equal(restore_front_end(json.loads(stored)).verified().compute(noise), frames)
    assert Encoder.open(hub.name) == Encoder.open(str(hub.folder))
    hub.stop()
    forget()
    assert np.array_equal(encoder.compute(noise), frames)


@pytest.mark.parametrize("kept", [False, True])
def test_the_same_weights_at_another_commit_will_do(hub, forget, kept):
    settings = Encoder.open(hub.name).settings() | {"revision": "c" * 40}
    hub.stop() if kept else shutil.rmtree(encoder_folder())
    forget()
    assert restore_front_end(settings).verified() == Encoder.open(str(hub.folder))


@pytest.mark.parametrize("has_history", [True, False])
def test_a_model_with_no_revision_gets_the_default_encoders_weights(hub, has_history):
    hub.name, original = "openai/whisper-small", Encoder.open(str(hub.folder))
    if has_history:
        hub.commit = FIXED_COMMITS[hub.name]
        move_main(hub)
    stored = {"name": hub.name, "layer": original.layer, "digest": original.digest, "frame_rate": 50}
    assert restore_front_end(stored).verified() == FeatureRequest(hub.name).resolve([]) == original
    assert len(list(encoder_folder().glob("*.onnx"))) == 1


def test_a_model_with_no_revision_can_be_given_one(hub):
    old = restore_front_end(Encoder.open(str(hub.folder)).settings() | {"name": hub.name})
    move_main(hub)
    with pytest.raises(SetupError, match=r"other weights.*NAME@REVISION"):
        old.verified()
    assert old.verified(f"{hub.name}@{'a' * 40}").revision == "a" * 40


def test_weights_on_another_revision_are_pointed_to_and_can_be_named(hub):
    expected = Encoder.open(str(write_whisper(hub.folder / ("c" * 40))))
    (hub.folder / "model.safetensors").unlink()
    with pytest.raises(SetupError, match=r"no safetensors.*@REVISION"):
        Encoder.open(hub.name)
    hub.references = {"refs/pr/1": "d" * 40, "refs/pr/2": "c" * 40}
    with pytest.raises(SetupError, match=f"`features` {hub.name}@refs/pr/2,"):
        Encoder.open(hub.name)
    encoder = FeatureRequest(f"{hub.name}@refs/pr/2").resolve([])
    assert (encoder, encoder.revision, str(encoder)) == (expected, "c" * 40, "whisper layer 2")


def test_shards_are_the_same_encoder_as_one_file(hub):
    whole = Encoder.open(str(hub.folder))
    shard(hub.folder)
    assert Encoder.open(hub.name) == Encoder.open(str(hub.folder)) == whole


def test_all_shards_of_another_model_arrive_over_a_breaking_connection(hub):
    shard(hub.folder)
    (hub.folder / "preprocessor_config.json").write_text("{}")
    hub.breaks_after = 50_000
    folder = model_folder(Checkpoint(hub.name, hub.commit))
    assert all((folder / path.name).read_bytes() == path.read_bytes() for path in hub.folder.iterdir())


@pytest.mark.parametrize("file", ["../model.safetensors", "pytorch_model.bin", 3])
def test_an_index_may_name_only_safetensors_beside_it(whisper_folder, file):
    shard(whisper_folder)
    (whisper_folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": file}}))
    with pytest.raises(InputError, match="not a list of safetensors"):
        model_folder(Checkpoint(str(whisper_folder)))


@pytest.mark.parametrize("status, least_wait", [(503, 1), (429, 7)])
def test_a_busy_hub_is_waited_for_at_every_step(hub, status, least_wait):
    hub.refuses = lambda _: len(hub.requests) % 3 == 1 and status
    assert Encoder.open(hub.name) == Encoder.open(str(hub.folder))
    assert len(hub.waits) > 4 and min(hub.waits) >= least_wait


@pytest.mark.parametrize("status", [401, 403, 429])
def test_a_refusal_that_a_token_could_mend_names_it(hub, status):
    hub.refuses = lambda _: status
    with pytest.raises(SetupError, match=f"HTTP {status}.*HF_TOKEN"):
        Encoder.open(hub.name)


def test_a_download_goes_on_from_where_an_earlier_run_stopped(hub, forget):
    hub.breaks_after, hub.fails = 50_000, lambda _: hub.sent > 300_000
    with pytest.raises(SetupError, match="HTTP 503"):
        Encoder.open(hub.name, 1)
    hub.breaks_after, hub.fails = None, lambda _: False
    forget()
    assert Encoder.open(hub.name, 1) == Encoder.open(str(hub.folder), 1)
    needed = [values for name, values in random_weights().items() if not name.startswith(("layers.1", "layers.2"))]
    assert hub.sent < sum(values.nbytes for values in needed) + 30_000
    assert not list(encoder_folder().glob("*.unfinished"))
