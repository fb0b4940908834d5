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


@pytest.mark.parametrize("mark", ["2014", "xxx", "<unk>"])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_word_with_no_pronunciation_covers_its_speech(toy_recognizer, timed, mark, place):
    corpus, truth = timed
    marked = [replace(each, words=(*each.words[:place], mark, *each.words[place + 1 :])) for each in corpus]
    aligned = toy_recognizer.align(xk.Corpus(marked, "toy", corpus.origin))
    errors = np.abs([np.subtract([(word.start, word.end) for word in each.words], truth[each.id]) for each in aligned])
    assert len(aligned) == len(corpus) and np.median(errors[:, place]) < 0.04 and errors.max() < 0.15


def test_two_such_words_in_a_row_share_their_speech(toy_recognizer, timed):
    corpus, truth = timed
    marked = [replace(each, words=("19", "84", *each.words[2:])) for each in corpus]
    for each in toy_recognizer.align(xk.Corpus(marked, "toy", corpus.origin)):
        (start, _), (_, end) = truth[each.id][:2]
        times = [(word.start, word.end) for word in each.words[:2]]
        assert np.allclose(times, [(start, (start + end) / 2), ((start + end) / 2, end)], atol=0.15)


def test_such_words_cover_their_speech_in_a_long_recording(toy_recognizer, timed, tmp_path):
    corpus, truth = timed
    parts, words, times = [], [], []
    while (offset := sum(map(len, parts)) / 16000) < 35:
        each = corpus.utterances[len(parts) % len(corpus)]
        words += [*each.words[:2], "2014", *each.words[3:]] if len(parts) % 2 else each.words
        times += (offset + np.array(truth[each.id])).tolist()
        parts.append(each.audio.read(16000))
    soundfile.write(tmp_path / "long.wav", np.concatenate(parts), 16000)
    (tmp_path / "long.txt").write_text(" ".join(words), "utf-8")
    (aligned,) = toy_recognizer.align(xk.Corpus.read(tmp_path))
    assert aligned.text.split() == words
    assert np.abs(np.subtract([(word.start, word.end) for word in aligned.words], times)).max() < 0.15


def test_only_a_transcript_of_other_speech_gets_a_notice(toy_recognizer, timed, caplog):
    first, second, *others = timed[0]
    toy_recognizer.align(xk.Corpus([replace(first, words=second.words[:2]), second, *others], "toy", timed[0].origin))
    assert f"1 transcripts fit their audio badly, so check their words before you trust their times: {first.id}" in (
        caplog.text
    )


@pytest.fixture
def one(toy, timed, tmp_path):
    """A folder with one utterance, its words, and the phones of each."""
    each = timed[0].utterances[0]
    soundfile.write(tmp_path / "u.wav", each.audio.read(16000), 16000)
    (tmp_path / "u.txt").write_text(" ".join(each.words), "utf-8")
    return tmp_path, each.words, [phones_of(toy.lexicon, word) for word in each.words]


def printed_phones(result):
    assert result.returncode == 0, result.stderr
    return [line.split()[4] for line in result.stdout.splitlines()]


def test_the_corpus_lexicon_adds_words_and_a_named_one_replaces_them(toy_model_folder, one, run_xlkaldi):
    folder, words, phones = one
    (folder / "u.txt").write_text(" ".join(["2014", *words[1:]]), "utf-8")
    (folder / "lexicon.txt").write_text(f"2014\t{' '.join(phones[0])}\n{words[1]}\t{' '.join(phones[4])}\n", "utf-8")
    command, rest = ("align", toy_model_folder, folder, "--format", "phone-ctm"), np.concatenate(phones[2:]).tolist()
    assert printed_phones(run_xlkaldi(*command)) == phones[0] + phones[1] + rest
    assert printed_phones(run_xlkaldi(*command, "--lexicon", folder / "lexicon.txt")) == phones[0] + phones[4] + rest
    assert printed_phones(run_xlkaldi(*command, "--lexicon", "none")) == ["spn", *phones[1], *rest]


def test_a_lexicon_in_another_alphabet_is_refused_or_left_out(toy_model_folder, one, run_xlkaldi):
    folder, words, phones = one
    (folder / "lexicon.txt").write_text(f"{words[0]}\tHH AH L OW\n", "utf-8")
    command = "align", toy_model_folder, folder, "--format", "phone-ctm"
    beside, named = run_xlkaldi(*command), run_xlkaldi(*command, "--lexicon", folder / "lexicon.txt")
    assert printed_phones(beside) == np.concatenate(phones).tolist() and "--alphabet" in beside.stderr
    assert named.returncode == 1 and "--alphabet" in named.stderr


def test_a_phone_that_the_model_lacks_becomes_its_nearest(toy_recognizer, one, caplog):
    folder, words, _ = one
    (folder / "more.dict").write_text(f"{words[0]}\tm aː\nunused\tʘ a\n", "utf-8")
    (aligned,) = toy_recognizer.align(xk.Corpus.read(folder), lexicon=folder / "more.dict")
    assert [phone.text for phone in aligned.phones[:2]] == ["m", "a"]
    assert "a for aː" in caplog.text and "ʘ" not in caplog.text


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
