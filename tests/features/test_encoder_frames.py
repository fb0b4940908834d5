import os

import numpy as np
import pytest

from benchmarks.encoder_runtimes import with_numpy
from tests.features.tiny_whisper import BINS, HEADS, LAYERS, WIDTH, random_weights
from xlkaldi.features.encoders import store, whisper
from xlkaldi.features.encoders.encoder import MARGIN_SECONDS, Encoder
from xlkaldi.features.encoders.whisper import build_graph, log_mel
from xlkaldi.features.extraction import compute_features


@pytest.mark.parametrize("length", [16000, 15840])
@pytest.mark.parametrize("quantize, tolerance", [(False, 1e-5), (True, 0.05)])
def test_the_graph_agrees_with_numpy(noise, length, quantize, tolerance):
    weights, samples = random_weights(), noise[:length]
    expected = with_numpy(weights, LAYERS, HEADS)(log_mel(samples, BINS))
    frames = whisper.runner(build_graph(weights, LAYERS, HEADS, quantize))(samples)
    assert np.linalg.norm(frames - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("seconds", [0.1, 19.987, 20, 20.02, 36.013, 52, 52.02, 301.5])
def test_windows_are_bounded_and_keep_each_frame_at_its_time(monkeypatch, seconds):
    lengths = []

    def run(samples):
        """Each frame holds its number in the recording, in two digits, and the frames heard on each side of it."""
        lengths.append(len(samples))
        numbers = samples[::320] // 320
        return np.c_[numbers // 1000, numbers % 1000, numbers - numbers[0], numbers[-1] - numbers]

    monkeypatch.setattr(store, "load", lambda *_: store.Loaded(run, 1, "digest", 50, None))
    frames = Encoder("clock", 1, "digest", 50).compute(np.arange(round(seconds * 16000))).astype(int)
    numbers, margin = np.arange(round(seconds * 50)), MARGIN_SECONDS * 50
    assert np.array_equal(1000 * frames[:, 0] + frames[:, 1], numbers)
    assert (frames[:, 2] >= numbers.clip(max=margin)).all() and (frames[:, 3] >= numbers[::-1].clip(max=margin)).all()
    assert max(lengths) <= 22 * 16000


def test_a_sound_late_in_long_audio_changes_the_frames_at_its_time(whisper_folder, noise):
    encoder, quiet = Encoder.open(str(whisper_folder)), np.tile(noise, 45) / 100
    loud = quiet.copy()
    loud[40 * 16000 : 41 * 16000] = noise
    change = np.linalg.norm(encoder.compute(loud) - encoder.compute(quiet).astype(float), axis=1)
    changed = np.flatnonzero(change > change.max() / 2)
    assert len(change) == 45 * 50 and changed[[0, -1]] == pytest.approx([40 * 50, 41 * 50], abs=2)


@pytest.mark.parametrize("length, gain, count", [(1, 1, 5), (1600, 1, 5), (1601, 0, 5), (16000, 0, 50)])
def test_short_and_silent_audio_give_finite_frames_and_no_speech(whisper_folder, noise, length, gain, count):
    frames, active = compute_features(gain * noise[:length], Encoder.open(str(whisper_folder)))
    assert frames.shape == (count, WIDTH) and np.isfinite(frames).all() and not active.any()


def test_the_runtime_is_told_to_send_no_telemetry(whisper_folder, monkeypatch):
    Encoder.open(str(whisper_folder), 1)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    Encoder.open(str(whisper_folder), 2)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
