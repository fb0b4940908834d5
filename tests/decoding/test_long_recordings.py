from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import soundfile

import xlkaldi as xk
from benchmarks.long_audio import dealt, taking_turns, write_both
from xlkaldi.corpus import Audio, Utterance
from xlkaldi.decoding import long_recordings
from xlkaldi.features import pauses
from xlkaldi.features.activity import has_pitch
from xlkaldi.features.pauses import Voice, group_voices
from xlkaldi.runtime.errors import InputError

RATE = 16000


@pytest.fixture(scope="module")
def joined(toy, tmp_path_factory):
    """The file, its utterances, and the times that part them."""
    folder = tmp_path_factory.mktemp("joined")
    apart, borders = write_both(taking_turns(toy.corpus(), 0.7), None, folder)
    assert borders[-1] > long_recordings.LONG_SECONDS and len(apart.speakers) > 1
    return folder / "joined.wav", apart, borders


def error_rate(words, apart, borders):
    heard = dealt(words, [each.id for each in apart], borders)
    texts = {key: [word.text for word in words] for key, words in heard.items()}
    return xk.score({each.id: each.words for each in apart}, texts).wer


def test_words_are_timed_from_the_start_and_nothing_is_cached(toy_recognizer, joined, empty_cache):
    path, apart, borders = joined
    words = toy_recognizer.transcribe(path, confidences=False).words
    assert error_rate(words, apart, borders) < 5
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert not list(empty_cache.glob("features/*")) and not list(empty_cache.glob("scratch/*"))


def test_times_count_from_the_start_of_an_utterance_inside_a_file(toy_recognizer, joined, tmp_path):
    path, apart, borders = joined
    soundfile.write(tmp_path / "a.wav", np.append(np.zeros(7 * RATE), soundfile.read(path)[0]), RATE)
    corpus = xk.Corpus([Utterance("a", "a", Audio(tmp_path / "a.wav", 7), None, "a")], "toy", tmp_path)
    assert error_rate(toy_recognizer.transcribe_corpus(corpus)[0].words, apart, borders) < 5


def test_audio_is_read_and_decoded_a_part_at_a_time(toy_recognizer, joined, monkeypatch):
    path, apart, borders = joined
    read, lengths, batches = Audio.read, [], []
    monkeypatch.setattr(Audio, "read", lambda audio, rate: lengths.append(audio.seconds) or read(audio, rate))
    monkeypatch.setattr(long_recordings, "group_voices", lambda voices: batches.append(voices) or group_voices(voices))
    monkeypatch.setattr(long_recordings, "BATCH_SECONDS", 25)
    assert error_rate(toy_recognizer.transcribe(path, confidences=False).words, apart, borders) < 10
    assert max(lengths) <= pauses.BLOCK_SECONDS and len(batches) > 1


def test_processes_give_what_threads_do(toy_recognizer, joined):
    corpus = xk.Corpus.read(joined[0])
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        heard = toy_recognizer.transcribe_corpus(corpus, processes, confidences=True)
    assert heard == toy_recognizer.transcribe_corpus(corpus, 2, confidences=True)


def test_voices_on_different_channels_are_normalised_apart(toy, toy_recognizer, altered, tmp_path, monkeypatch):
    turns = taking_turns(toy.corpus(), 0.7)
    muffled = altered(xk.Corpus(turns[::2], "toy", tmp_path), lambda x: np.convolve(x, 0.9 ** np.arange(60)) / 100)
    turns[::2] = muffled
    apart, borders = write_both(turns, None, tmp_path)
    grouped = error_rate(toy_recognizer.transcribe(tmp_path / "joined.wav", confidences=False).words, apart, borders)
    monkeypatch.setattr(long_recordings, "group_voices", lambda voices: [0] * len(voices))
    as_one = error_rate(toy_recognizer.transcribe(tmp_path / "joined.wav", confidences=False).words, apart, borders)
    assert grouped < as_one / 1.5


@pytest.mark.parametrize("kind", ["silence", "hiss", "hum", "bursts", "rumbles", "clicks", "beeps", "siren", "knocks"])
@pytest.mark.parametrize("seconds", [8, 35])
def test_silence_and_noise_give_no_words(toy_recognizer, kind, seconds, caplog):
    time = np.arange(seconds * RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 0.05, len(time))
    gate = np.where(time % 3 < 1, 1, 0.01)
    sounds = {
        "silence": 0 * noise,
        "hiss": noise,
        "hum": 0.1 * np.sign(np.sin(2 * np.pi * 100 * time)),
        "bursts": noise * gate,
        "rumbles": np.convolve(noise, 0.98 ** np.arange(300), "same") * gate / 5,
        "clicks": noise / 100 + (time % 1.5 == 0),
        "beeps": noise / 100 + gate * np.sin(2 * np.pi * 3000 * time) / 5,
        "siren": noise / 100 + np.sin(2 * np.pi * (1500 * time + 100 * np.sin(2 * np.pi * time))) / 5,
        "knocks": noise / 100 + np.convolve(noise, 0.9 ** np.arange(50), "same") * np.exp(-30 * (time % 0.7)),
    }
    assert toy_recognizer.transcribe(sounds[kind], RATE).words == ()
    assert ("Found no words" in caplog.text) == (kind != "silence")


def whispered(samples):
    """Noise with the smoothed spectrum of each moment, which keeps the formants and loses the harmonics."""
    noise = np.random.default_rng(0).normal(size=len(samples))
    speech, hiss = (scipy.signal.stft(each, nperseg=256, noverlap=192)[2] for each in (samples, noise))
    envelope = np.sqrt(scipy.ndimage.gaussian_filter1d(np.abs(speech) ** 2, 2, axis=0))
    return scipy.signal.istft(16 * envelope * hiss, nperseg=256, noverlap=192)[1][: len(samples)]


def test_whispers_are_trained_on_and_recognised(toy, altered, tmp_path):
    training, test = (altered(toy.corpus(split), whispered) for split in ("train", "test"))
    assert np.mean([has_pitch(each.audio.read(RATE), RATE) for each in test]) < 0.5
    recognizer = xk.train(training, toy.lexicon, features="mfcc")
    heard = {each.id: each.text.split() for each in recognizer.transcribe_corpus(test)}
    assert all(heard.values()) and xk.score({each.id: each.words for each in test}, heard).wer < 15
    apart, borders = write_both(taking_turns(training, 0.7), None, tmp_path)
    assert borders[-1] > long_recordings.LONG_SECONDS
    assert error_rate(recognizer.transcribe(tmp_path / "joined.wav", confidences=False).words, apart, borders) < 15


def test_speech_in_loud_noise_is_not_taken_for_noise(toy):
    random = np.random.default_rng(0)
    for each in toy.corpus("test"):
        samples = each.audio.read(RATE)
        assert has_pitch(samples + random.normal(0, samples.std(), len(samples)), RATE)


def test_a_damaged_long_recording_is_left_out_of_a_batch(toy, toy_recognizer, joined, tmp_path, caplog):
    samples = soundfile.read(joined[0])[0]
    samples[-RATE] = np.nan
    soundfile.write(tmp_path / "bad.wav", samples, RATE, "FLOAT")
    good = toy.corpus("test").utterances[0]
    corpus = xk.Corpus([replace(good, id="bad", audio=Audio(tmp_path / "bad.wav")), good], "toy", tmp_path)
    assert [each.id for each in toy_recognizer.transcribe_corpus(corpus)] == [good.id]
    assert "bad.wav" in caplog.text
    with pytest.raises(InputError, match="NaN"):
        toy_recognizer.transcribe(tmp_path / "bad.wav")


@pytest.mark.parametrize("seed", range(5))
def test_every_planted_sound_lies_in_one_short_span(seed):
    random, levels, sounds = np.random.default_rng(seed), [], []
    for _ in range(30):
        levels += random.normal(-70, 0.5, random.integers(60, 400)).tolist()
        syllables = np.repeat(random.uniform(-55, -10) + np.tile([0, -8], random.integers(2, 40)), 6)
        sounds.append((len(levels) / pauses.LEVEL_RATE, (len(levels) + len(syllables)) / pauses.LEVEL_RATE))
        levels += syllables.tolist()
    spans = pauses.spans_between_pauses(np.array(levels))
    assert all(any(start <= first and last <= end for start, end in spans) for first, last in sounds)
    # A brief, faint sound next to a loud one may share its span.
    assert 0.9 * len(sounds) <= len(spans) <= len(sounds)
    assert np.diff(spans).sum() < np.diff(sounds).sum() + 1.5 * len(sounds)


def test_speech_with_no_pause_is_cut_where_it_is_quietest():
    levels = np.repeat(np.tile([-20.0, -35.0], 150), 5)
    levels[700:712] = -50
    (start, cut), (resumed, end) = pauses.spans_between_pauses(levels)
    assert (start, end) == (0, 30) and cut == resumed and 14 <= cut <= 14.24


def test_planted_voices_are_found_and_a_stray_scrap_joins_one():
    random = np.random.default_rng(0)
    centres, truth = random.normal(0, 1, (3, 13)), random.integers(3, size=40)
    voices = [Voice(4, centres[each] + random.normal(0, 0.1, 13), np.eye(13)) for each in truth]
    *groups, scrap = group_voices([*voices, Voice(0.5, centres[truth[0]] * 4, np.eye(13))])
    assert len(set(groups)) == len(set(zip(groups, truth, strict=True))) == 3
    assert scrap == groups[0]
