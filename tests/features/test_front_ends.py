import numpy as np
import pytest
import soundfile

from xlkaldi.features.activity import find_speech, frame_levels
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.extraction import compute_features
from xlkaldi.features.front_end import restore_front_end
from xlkaldi.features.space import add_deltas, splice


def record_for_kaldi(toy, front_end, folder):
    """Noise far above the dither lets frames be compared with undithered ones."""
    rate = front_end.sample_rate
    samples = toy.corpus().utterances[0].audio.read(rate)
    soundfile.write(folder / "a.wav", samples + np.random.default_rng(1).normal(0, 0.02, len(samples)), rate)
    (folder / "wav.scp").write_text("a a.wav\n")
    for name, content in front_end.kaldi_configs().items():
        (folder / name).write_text(content)
    return soundfile.read(folder / "a.wav", dtype="float32")[0]


@pytest.mark.parametrize("telephone", [False, True])
@pytest.mark.parametrize(("name", "tolerance"), [("mfcc", 0.3), ("plp", 0.01)])
def test_kaldi_computes_the_same_cepstra_from_our_config(toy, kaldi, name, tolerance, telephone):
    front_end = Cepstra(name, telephone=telephone)
    samples = record_for_kaldi(toy, front_end, kaldi.folder)
    expected = kaldi.matrices(f"compute-{name}-feats", f"--config={name}.conf", "--dither=0", "scp:wav.scp")["a"]
    np.testing.assert_allclose(front_end.compute(samples), expected, atol=tolerance)


def test_kaldi_computes_the_same_pitch_from_our_config(toy, kaldi):
    front_end = Cepstra("mfcc", pitch=True)
    samples = record_for_kaldi(toy, front_end, kaldi.folder)
    kaldi.run("compute-kaldi-pitch-feats", "--config=pitch.conf", "scp:wav.scp", "ark:pitch")
    expected = kaldi.matrices("process-kaldi-pitch-feats", "--delta-pitch-noise-stddev=0", "ark:pitch")["a"]
    assert np.abs(front_end.compute(samples)[: len(expected), -3:] - expected).mean() < 0.01


@pytest.mark.parametrize("length", [1, 3, 30])
def test_deltas_and_splicing_are_kaldis(kaldi, length):
    frames = np.random.default_rng(0).normal(size=(length, 5)).astype(np.float32)
    archive = kaldi.archive("frames", {"a": frames})
    np.testing.assert_allclose(add_deltas(frames), kaldi.matrices("add-deltas", archive)["a"], atol=1e-5)
    spliced = kaldi.matrices("splice-feats", "--left-context=3", "--right-context=3", archive)["a"]
    np.testing.assert_allclose(splice(frames, 3), spliced, atol=1e-5)


@pytest.mark.parametrize("length", [1, 8000])
@pytest.mark.parametrize("name", ["mfcc", "plp"])
def test_digital_silence_gives_finite_repeatable_frames(name, length):
    front_end, silence = Cepstra(name, pitch=True), np.zeros(length, np.float32)
    frames, active = compute_features(silence, front_end)
    assert np.isfinite(frames).all() and len(frames) == len(active) > 0
    np.testing.assert_array_equal(frames, compute_features(silence, restore_front_end(front_end.settings()))[0])


@pytest.mark.parametrize("silent_frames", [0, 300, 10_000])
def test_speech_is_found_after_any_length_of_digital_silence(silent_frames):
    lengths = [silent_frames, 50, 40, 3, 40, 50]
    loudness = np.repeat([0, 0.002, 0.1, 0.002, 0.1, 0.002], lengths)
    samples = np.repeat(loudness, 160) * np.random.default_rng(0).normal(size=160 * len(loudness))
    found = find_speech(frame_levels(samples, len(loudness)), 100)
    np.testing.assert_array_equal(found, np.repeat([False, False, True, True, True, False], lengths))
