from dataclasses import replace

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from local.synthesiser import PAUSE, SOUNDS, Voice, synthesise

VOICE = Voice(pitch=130, tract=1, tempo=1, tilt=0, gain=0.1)


def phones_of(lexicon, word):
    return [str(phone) for phone in lexicon[word][0].phones]


class EvenPace:
    """A random generator that leaves each sound its nominal length, so that the true times are known."""

    normal = np.random.default_rng(0).normal

    def uniform(self, low, high, size=()):
        return np.ones(size)


@pytest.fixture(scope="module")
def timed(toy, tmp_path_factory):
    """A corpus with a pause after each second word, and the true start and end of each word by utterance."""
    folder, truth, lexicon = tmp_path_factory.mktemp("timed"), {}, toy.lexicon
    for number, words in enumerate(np.reshape(list(lexicon), (-1, 5))):
        spoken, times = [PAUSE], truth.setdefault(f"u{number}", [])
        for place, word in enumerate(words):
            before, spoken = spoken, spoken + phones_of(lexicon, word)
            times.append([sum(sound.seconds for phone in part for sound in SOUNDS[phone]) for part in (before, spoken)])
            spoken += [PAUSE] * (place % 2)
        soundfile.write(folder / f"u{number}.wav", synthesise([*spoken, PAUSE], VOICE, 16000, EvenPace()), 16000)
        (folder / f"u{number}.txt").write_text(" ".join(words), "utf-8")
    return xk.Corpus.read(folder), truth


def boundary_errors(recognizer, corpus, truth):
    aligned = recognizer.align(corpus)
    assert [each.text.split() for each in aligned] == [list(each.words) for each in corpus]
    return np.abs([np.subtract([(word.start, word.end) for word in each.words], truth[each.id]) for each in aligned])


def test_a_trained_model_finds_the_word_boundaries(toy_recognizer, timed):
    errors = boundary_errors(toy_recognizer, *timed)
    assert np.median(errors) < 0.03 and errors.max() < 0.12


@pytest.mark.parametrize("features", [None, "mfcc"])
def test_a_model_from_no_speech_finds_them_too(toy, timed, tmp_path, features):
    xk.port(None, toy.lexicon, lm=xk.lm.train([list(toy.lexicon)]), features=features).save(tmp_path)
    errors = boundary_errors(xk.Recognizer.load(tmp_path), *timed)
    assert np.median(errors) < 0.04 and np.quantile(errors, 0.9) < 0.1


def test_an_unknown_word_is_one_phone_and_too_many_words_are_left_out(toy, toy_recognizer, caplog):
    first, second = toy.corpus("test").utterances[:2]
    changed = [replace(first, words=("<unk>", *first.words[1:])), replace(second, words=second.words * 30)]
    (aligned,) = toy_recognizer.align(xk.Corpus(changed, "toy", toy.folder))
    assert aligned.words[0].text == "<unk>" and aligned.phones[0] == replace(aligned.words[0], text="spn")
    assert second.id in caplog.text


@pytest.mark.parametrize("form", ["ctm", "phone-ctm"])
def test_the_command_prints_ctm(toy, toy_recognizer, toy_model_folder, timed, run_xlkaldi, form):
    corpus, lexicon = timed[0], toy.lexicon
    result = run_xlkaldi("align", toy_model_folder, corpus.folder, "--format", form)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert result.returncode == 0, result.stderr
    assert [(row[0], row[1], row[4]) for row in rows] == [
        (each.id, "1", text)
        for each in corpus
        for word in each.words
        for text in ([word] if form == "ctm" else phones_of(lexicon, word))
    ]
    parts = [part for each in toy_recognizer.align(corpus) for part in (each.words if form == "ctm" else each.phones)]
    assert np.allclose(np.array([row[2:4] for row in rows], float), [(p.start, p.end - p.start) for p in parts])
