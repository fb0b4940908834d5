import itertools

from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.spelling import Guesser

# No convention would give these values.
PLANTED = {"p": "ʃ", "t": "m", "k": "l", "a": "u", "i": "o"}
WORDS = ["".join(each) for each in itertools.product("ptk", "ai", "ptk", "ai")]


def planted(words, guessed=False):
    return Lexicon({word: [Pronunciation(tuple(Phone(PLANTED[c]) for c in word), guessed=guessed)] for word in words})


def said(lexicon, word):
    return " ".join(map(str, lexicon[word][0].phones))


def test_new_words_follow_the_lexicon_and_new_letters_the_spelling():
    new = ["kitipa", "pashíti"]
    lexicon = Guesser(planted(WORDS), new).completed([*new, "papa", "12", "<unk>"])
    assert [said(lexicon, word) for word in new] == ["l o m o ʃ u", "ʃ u ʃ o m o"]
    assert lexicon.without_guesses() == planted(WORDS) and len(lexicon) == len(WORDS) + 2


def test_guesses_and_a_handful_of_entries_teach_nothing():
    for lexicon in (planted(WORDS, guessed=True), planted(WORDS[:5])):
        assert said(Guesser(lexicon).completed(["kitipa"]), "kitipa") == "k i t i p a"


def test_guesses_can_keep_to_a_models_phones():
    phones = tuple(map(Phone, ["p", "t", "i", "a"]))
    assert said(Guesser(Lexicon({}), ["bídá"]).completed(["bídá"], phones), "bídá") == "p i t a"


def test_deleting_the_mark_accepts_a_guess(tmp_path):
    lexicon = Lexicon({**planted(WORDS[:2], guessed=True), **planted(WORDS[2:4])})
    lexicon.write(path := tmp_path / "lexicon.txt")
    assert Lexicon.read(path) == lexicon
    path.write_text(path.read_text("utf-8").replace("# guessed", "", 1), "utf-8")
    assert set(Lexicon.read(path).without_guesses()) == {WORDS[0], *WORDS[2:4]}
