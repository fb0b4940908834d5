from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
import soxr
from threadpoolctl import threadpool_info, threadpool_limits

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace


@pytest.fixture
def path(toy):
    return toy.corpus("test").utterances[0].audio.path


@pytest.mark.parametrize("kind", ["int16", "int32", "float32", "float64"])
def test_an_array_gives_what_its_file_does(toy_recognizer, path, kind, empty_cache):
    heard = toy_recognizer.transcribe(*soundfile.read(path, dtype=kind)).words
    assert not list(empty_cache.glob("features/*")) and not list(empty_cache.glob("scratch/*"))
    assert heard and heard == toy_recognizer.transcribe(path).words


def test_an_array_may_have_channels_and_any_rate(toy_recognizer, path):
    samples = soxr.resample(*soundfile.read(path), 44100)
    heard = toy_recognizer.transcribe(np.array([samples, samples]).T, sample_rate=44100)
    assert heard.text == toy_recognizer.transcribe(path).text


@pytest.mark.parametrize(
    ("samples", "rate", "complaint"),
    [
        (np.zeros(800), None, "rate"),
        (np.zeros(800), 16, "rate"),
        (np.zeros(0), 16000, "shape"),
        (np.zeros((2, 800)), 16000, "shape"),
        (np.zeros(800, np.int64), 16000, "type"),
        (b"RIFF", 16000, "type"),
        ([[0.0], [0.0, 0.0]], 16000, "array"),
        (np.full(800, np.nan), 16000, "NaN"),
        ("a.wav", 16000, "own sample rate"),
    ],
)
def test_unusable_samples_are_refused(toy_recognizer, samples, rate, complaint):
    with pytest.raises(InputError, match=complaint):
        toy_recognizer.transcribe(samples, rate)


def test_threads_that_share_a_new_recogniser_get_what_one_thread_does(toy, toy_recognizer, toy_model_folder):
    paths = [each.audio.path for each in toy.corpus("test")][:4]
    inputs = [(path,) for path in paths] + [soundfile.read(path) for path in paths]
    shared = xk.Recognizer.load(toy_model_folder)
    with ThreadPoolExecutor(len(inputs)) as threads:
        heard = list(threads.map(lambda arguments: shared.transcribe(*arguments).words, inputs))
    assert heard == 2 * [toy_recognizer.transcribe(path).words for path in paths]


def test_blas_keeps_to_one_thread_until_the_last_of_overlapping_jobs_ends():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        before = threads()
        first.enter_context(open_workspace(1))
        second.enter_context(open_workspace(1))
        first.close()
        assert threads() == {1}
        second.close()
        assert threads() == before
