"""An invented language whose rules are known."""

import random
import re

import pytest

from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone

SOUNDS = {"sh": "ʃ", "x": "k s", "ng": "ŋ", "é": "ɛ", "g": "ɡ"}


def say(word):
    """c is s before a front vowel, x is two phones, sh and ng are one, and a last h is silent."""
    word = re.sub("c(?=[ei])", "s", word.removesuffix("h")).replace("c", "k")
    return " ".join(SOUNDS.get(letters, letters) for letters in re.findall("sh|ng|.", word))


def lexicon_of(entries):
    return Lexicon({word: [Pronunciation(tuple(map(Phone.parse, text.split())))] for word, text in entries.items()})


@pytest.fixture(scope="session")
def as_lexicon():
    return lexicon_of


@pytest.fixture(scope="session")
def language():
    """300 words to learn from and 100 others, with their phones."""
    choose, words = random.Random(0), {}
    onsets = ["b", "c", "c", "g", "m", "n", "s", "t", "x", "sh", "ng"]
    while len(words) < 400:
        word = "".join(choose.choice(onsets) + choose.choice("aeiouaeioué") for _ in range(choose.randint(1, 3)))
        word += choose.choice(["", "", "", "h"])
        words[word] = say(word)
    entries = list(words.items())
    return dict(entries[:300]), dict(entries[300:])
