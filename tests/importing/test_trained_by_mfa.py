"""A model that `mfa train` makes, if `mfa` is on the PATH."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import xlkaldi as xk
from tests.conftest import KaldiPrograms
from tests.importing.conftest import our_frames

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("mfa"), reason="mfa is not on the PATH")]

SHORT_TRAINING = """
features: {use_pitch: true, use_voicing: true, use_delta_pitch: true}
training:
  - monophone: {num_iterations: 12, max_gaussians: 300}
  - triphone: {num_iterations: 4, num_leaves: 150, max_gaussians: 400}
  - lda: {num_iterations: 4, num_leaves: 150, max_gaussians: 400}
  - sat: {num_iterations: 4, num_leaves: 150, max_gaussians: 400}
"""


@pytest.fixture(scope="module")
def trained(toy, tmp_path_factory):
    folder, mfa = tmp_path_factory.mktemp("mfa"), Path(shutil.which("mfa"))
    for each in toy.corpus("train"):
        (speaker := folder / "corpus" / each.speaker).mkdir(parents=True, exist_ok=True)
        shutil.copy(each.audio.path, speaker / f"{each.id}.wav")
        (speaker / f"{each.id}.lab").write_text(" ".join(each.words), "utf-8")
    toy.lexicon.write(folder / "toy.dict")
    (folder / "short.yaml").write_text(SHORT_TRAINING)
    path = f"{mfa.parent}{os.pathsep}{os.environ['PATH']}"
    options = ["--config_path", "short.yaml", "--num_jobs", "1", "--no_use_mp", "--no_final_clean"]
    done = subprocess.run(
        [mfa, "train", "corpus", "toy.dict", folder / "toy.zip", *options],
        cwd=folder,
        env=os.environ | {"MFA_ROOT_DIR": str(folder / "work"), "PATH": path, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture(scope="module")
def source(trained):
    return xk.import_source(trained / "toy.zip", trained / "source")


def test_frames_are_those_that_mfa_trained_on(trained, source, toy):
    listing = next(trained.glob("work/corpus/corpus/split1/feats.*.scp"))
    theirs = KaldiPrograms(trained).matrices("copy-feats", f"scp:{listing}").values()
    ours = our_frames(toy.corpus("train"), source.model.space.front_end).values()
    spread = np.vstack([*ours]).std(0)
    assert len(ours) == len(theirs) and len(spread) == 16
    # MFA numbers the utterances itself, compresses its frames, and adds noise to the slope of pitch.
    for frames in ours:
        errors = [np.abs(frames - other).mean(0) / spread for other in theirs if len(other) == len(frames)]
        assert min(error[:15].max() for error in errors) < 0.03


def test_counts_add_up_to_the_training_speech(source, toy):
    assert set(source.spoken_seconds) == {phone.symbol for phone in toy.lexicon.phones}
    assert sum(source.phone_seconds.values()) == pytest.approx(toy.corpus("train").seconds, rel=0.03)


@pytest.mark.parametrize("method", ["sce", "bootstrap", None])
def test_port(source, toy, word_error_rate, method, tmp_path):
    if method:
        recognizer = xk.port(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), source=source, method=method)
    else:
        recognizer = xk.port(None, toy.lexicon, source=source, lm=xk.lm.train(toy.corpus("train").sentences, order=2))
    recognizer.save(tmp_path)
    assert word_error_rate(xk.Recognizer.load(tmp_path), toy.corpus("test")) < 15
