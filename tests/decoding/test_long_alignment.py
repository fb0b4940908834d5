from dataclasses import replace

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from local.synthesiser import PAUSE, SOUNDS, Voice, synthesise
from xlkaldi.decoding.forced_alignment import cut_at_pauses
from xlkaldi.decoding.transcript import Word
from xlkaldi.runtime.errors import InputError

RATE = 16000
VOICES = [Voice(pitch=120, tract=1.04, tempo=1, tilt=0, gain=0.1), Voice(200, 0.96, 1, 0.4, 0.06)]
UNWRITTEN, UNSAID = 5, 11  # sentences


class EvenPace:
    """Leaves each sound its nominal length, so that the true times are known."""

    normal = np.random.default_rng(0).normal

    def uniform(self, low, high, size=()):
        return np.ones(size)


def phones_of(lexicon, word):
    return [str(phone) for phone in lexicon[word][0].phones]


@pytest.fixture(scope="module")
def story(toy, tmp_path_factory):
    """Two voices and long pauses, with a sentence that isn't written and one that isn't said; the others' times."""
    folder, lexicon, random = tmp_path_factory.mktemp("story"), toy.lexicon, np.random.default_rng(0)
    parts, written, truth = [], [], []
    for number in range(18):
        words, start = random.choice(list(lexicon), 7).tolist(), sum(map(len, parts)) / RATE
        written += words * (number != UNWRITTEN)
        if number == UNSAID:
            continue
        spoken = [PAUSE]
        for word in words:
            before, spoken = spoken, spoken + phones_of(lexicon, word)
            edges = [start + sum(sound.seconds for each in part for sound in SOUNDS[each]) for part in (before, spoken)]
            truth += [Word(word, *edges)] * (number != UNWRITTEN)
        parts.append(synthesise([*spoken, PAUSE], VOICES[number // 3 % 2], RATE, EvenPace()))
        parts.append(random.normal(0, 4e-4, [3200, 24000, 96000][number % 3]))
    soundfile.write(folder / "story.wav", np.concatenate(parts), RATE)
    (folder / "story.txt").write_text(" ".join(written), "utf-8")
    return xk.Corpus.read(folder), truth


def test_the_words_said_and_written_get_their_times(toy, toy_recognizer, story, caplog):
    corpus, truth = story
    (aligned,) = toy_recognizer.align(corpus)
    assert aligned.text.split() == [word.text for word in truth]
    errors = np.abs([(a.start - b.start, a.end - b.end) for a, b in zip(aligned.words, truth, strict=True)])
    assert np.median(errors) < 0.02 and errors.max() < 0.12
    assert [phone.text for phone in aligned.phones] == [p for word in truth for p in phones_of(toy.lexicon, word.text)]
    assert all(a.start < a.end <= b.start for a, b in zip(aligned.phones, aligned.phones[1:], strict=False))
    assert "left out 7 words" in caplog.text


def test_times_count_from_the_utterances_start(toy_recognizer, story):
    corpus, truth = story
    (recording,), start = corpus, truth[14].start - 0.5
    later = replace(recording, audio=replace(recording.audio, start=start), words=recording.words[14:])
    (aligned,) = toy_recognizer.align(xk.Corpus([later], "toy", corpus.folder))
    assert aligned.words[-1].end + start == pytest.approx(truth[-1].end, abs=0.1)


def test_another_recordings_transcript_is_refused_and_the_others_go_on(toy, toy_recognizer, story, caplog):
    (recording,), short = story[0], toy.corpus("test").utterances[0]
    wrong = replace(recording, words=tuple(np.random.default_rng(1).choice(list(toy.lexicon), 110).tolist()))
    with pytest.raises(InputError, match="doesn't fit the audio"):
        toy_recognizer.align(xk.Corpus([wrong], "toy", toy.folder))
    assert [each.id for each in toy_recognizer.align(xk.Corpus([wrong, short], "toy", toy.folder))] == [short.id]
    assert "heard in order" in caplog.text


@pytest.mark.parametrize("words", [("<unk>",) * 5, None])
def test_silence_and_a_transcript_of_marks_are_refused(toy_recognizer, story, tmp_path, words):
    (recording,) = story[0]
    soundfile.write(tmp_path / "u.wav", np.zeros(40 * RATE), RATE)
    silent = replace(recording, audio=replace(recording.audio, path=tmp_path / "u.wav"), words=words or recording.words)
    with pytest.raises(InputError, match="has a pronunciation" if words else "only 0 of"):
        toy_recognizer.align(xk.Corpus([silent], "toy", tmp_path))


def test_the_table_is_a_corpus_of_the_sentences(toy_model_folder, story, run_xlkaldi, tmp_path):
    corpus, truth = story
    result = run_xlkaldi("align", toy_model_folder, corpus.folder, "--format", "table")
    assert result.returncode == 0, result.stderr
    (tmp_path / "cut.tsv").write_text(result.stdout, "utf-8")
    sentences = [truth[first : first + 7] for first in range(0, len(truth), 7)]
    for each, words in zip(xk.Corpus.read(tmp_path / "cut.tsv").readable(), sentences, strict=True):
        assert list(each.words) == [word.text for word in words]
        assert (each.audio.start, each.audio.end) == pytest.approx(
            (words[0].start - 0.15, words[-1].end + 0.15), abs=0.12
        )


def test_speech_with_no_pause_is_cut_into_halves(story):
    (recording,) = story[0]
    cut = list(cut_at_pauses(recording, [Word("a", second, second + 1) for second in range(60)]))
    assert [len(each.words) for each in cut] == [15] * 4
    assert [each.audio.start for each in cut] == [0, 15, 30, 45]
