import random
import subprocess
import sys

import pytest

from xlkaldi.g2p import G2P
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError


@pytest.fixture(scope="module", params=["best", "quick", "joint-sequence", "trees"])
def converter(request, language, as_lexicon):
    return G2P.train(as_lexicon(language[0]), request.param)


def said(converter, *words):
    return [" ".join(map(str, best.phones)) for best, *_ in converter.guess(words)]


def test_the_planted_rules_are_learned(converter, language):
    wrong = [
        word
        for word, guess in zip(language[1], said(converter, *language[1]), strict=True)
        if guess != language[1][word]
    ]
    assert len(wrong) <= 2


def test_the_n_best_are_distinct_ranked_and_sum_to_one(converter):
    (guesses,) = converter.guess(["cacisha"], 4)
    scores = [guess.score for guess in guesses]
    assert 1 < len(guesses) == len({guess.phones for guess in guesses}) <= 4
    assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(1)


def test_a_saved_model_guesses_the_same(converter, language, tmp_path):
    converter.save(tmp_path / "g2p")
    assert G2P.load(tmp_path / "g2p").guess(language[1], 3) == converter.guess(language[1], 3)
    (tmp_path / "g2p/model0.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        G2P.load(tmp_path / "g2p")


@pytest.mark.parametrize(
    ("word", "like", "unseen"),
    [
        ("Bata", "bata", "B"),
        ("bàtã", "bata", "àã"),
        ("ɓata", "bata", "ɓ"),
        ("ｂａta", "bata", "ｂａ"),
        ("ba-ta", "bata", "-"),
        ("bada", "bata", "d"),
        ("be\u0301ta", "béta", ""),
    ],
)
def test_an_unseen_letter_is_read_as_a_like_one_and_flagged(converter, word, like, unseen):
    assert said(converter, word) == said(converter, like)
    assert converter.guess([word])[0][0].unseen_letters == tuple(unseen)


def test_any_text_gets_some_of_the_lexicons_phones(converter, language, as_lexicon):
    choose = random.Random(0)
    words = ["", "h", "hh", "-", "\u200b", "\u0301", "ba" * 150]
    words += ["".join(chr(choose.randrange(1, 0xD000)) for _ in range(3)) for _ in range(50)]
    for guesses in converter.guess(words, 3):
        assert guesses and all(guess.phones for guess in guesses)
        assert {phone for guess in guesses for phone in guess.phones} <= set(as_lexicon(language[0]).phones)


def test_the_tagger_learns_what_no_window_shows(as_lexicon):
    """The first vowel takes the tone that a digit at the far end names."""
    choose = random.Random(0)
    stems = {"".join(choose.choice("bmst") + choose.choice("aiu") for _ in range(4)) for _ in range(400)}
    tones = {stem: choose.choice("15") for stem in sorted(stems)}
    entries = [
        (stem + tone, " ".join([stem[0], stem[1] + {"1": "˩", "5": "˥"}[tone], *stem[2:]]))
        for stem, tone in tones.items()
    ]
    choose.shuffle(entries)
    converter = G2P.train(as_lexicon(dict(entries[50:])), "quick")
    assert said(converter, *dict(entries[:50])) == [phones for _, phones in entries[:50]]


def test_one_word_is_enough_and_the_seed_decides(as_lexicon):
    assert said(G2P.train(as_lexicon({"a": "a˥"}), "quick"), "aa") == ["a˥ a˥"]
    lexicon = as_lexicon({"ab": "a p", "ba": "b a", "abba": "a b b a"})
    first, again, other = (G2P.train(lexicon, "quick", seed).guess(["bab"], 2) for seed in (0, 0, 1))
    assert first == again != other


def test_guessed_entries_teach_nothing():
    entries = {"ab": [Pronunciation((Phone("a"), Phone("b")))], "b": [Pronunciation((Phone("p"),), guessed=True)]}
    assert said(G2P.train(Lexicon(entries), "joint-sequence"), "b") == ["b"]


@pytest.mark.parametrize(
    ("entries", "method", "message"),
    [({}, "best", "no words"), ({"a": "a"}, "magic", "no G2P method"), ({"a" * 201: "a"}, "trees", "over 200")],
)
def test_bad_input_is_refused(as_lexicon, entries, method, message):
    with pytest.raises(InputError, match=message):
        G2P.train(as_lexicon(entries), method)


def test_kaldi_is_not_needed():
    code = "import sys, xlkaldi.g2p.letter_alignment; assert 'xlkaldi.kaldi' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
