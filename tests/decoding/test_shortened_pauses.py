import numpy as np

from xlkaldi.decoding import decoder


def test_a_long_pause_is_hardly_searched_and_changes_no_word_or_time(toy, toy_recognizer, monkeypatch):
    first, second = (each.audio.read(16000) for each in toy.corpus("test").utterances[:6:3])
    pause = np.resize(first[:800], 5 * 16000)
    samples, shares, shorten = np.concatenate([first, pause, second]), [], decoder.frames_to_search

    def watched(*arguments):
        shares.append((searched := shorten(*arguments)).mean())
        return searched

    monkeypatch.setattr(decoder, "frames_to_search", watched)
    quick = toy_recognizer.transcribe(samples, 16000).words
    monkeypatch.setattr(decoder, "frames_to_search", lambda scores, *_: np.ones(len(scores), bool))
    whole = toy_recognizer.transcribe(samples, 16000).words
    assert max(shares) < 1 - 0.9 * len(pause) / len(samples)
    assert [word.text for word in quick] == [word.text for word in whole] != []
    np.testing.assert_allclose(*([(word.start, word.end) for word in each] for each in (quick, whole)), atol=0.021)
