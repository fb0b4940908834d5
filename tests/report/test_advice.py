import random
import shlex
from collections import Counter
from html import unescape
from re import findall

import kaldialign
import pytest
from typer.main import get_command

from xlkaldi.cli.main import app
from xlkaldi.report.advice import SPEECH, TEXT, WORDS, Cause, ranked_advice
from xlkaldi.report.page import report_page
from xlkaldi.transfer.phone_map import PhoneMap

GIVEN = {"pata": "p a t a", "bata": "b a t a", "páta": "p a t a", "mi": "m i", "ku": "k u", "sole": "s o l e"}
GUESSED = {"nolu": "n o l u"}


@pytest.mark.parametrize(
    ("said", "heard", "causes"),
    [
        ("mi pata", "mi bata", {Cause.MISHEARD: 1}),
        ("mi pata", "mi páta", {Cause.HOMOPHONE: 1}),
        ("pata kumi bata", "pata ku mi bata mi", {Cause.NEW: 2, Cause.MISHEARD: 1}),
        ("sole mi", "mi", {Cause.UNUSED: 1}),
        ("<unk> mi", "ku mi", {Cause.MARK: 1}),
        ("kumi", "kumi", {}),  # spelt from pieces
    ],
)
def test_planted_errors_get_their_causes(said, heard, causes, facts_of):
    assert facts_of([(said, heard)], GIVEN, unused={"sole"}).errors.causes == causes


def test_the_causes_sum_to_the_errors(facts_of):
    chance, words = random.Random(0), [*GIVEN, *GUESSED, "kumi", "<unk>"]
    for _ in range(10):
        pairs = [[" ".join(chance.choices(words, k=chance.randint(n, 9))) for n in (1, 0)] for _ in range(50)]
        causes = facts_of(pairs, GIVEN, GUESSED, {"sole"}).errors.causes
        assert causes.total() == sum(kaldialign.edit_distance(a.split(), b.split())["total"] for a, b in pairs)


def outcomes(word, wrong, right, mistaken_for="ku"):
    return [(word, mistaken_for)] * wrong + [(word, word)] * right


@pytest.mark.parametrize(
    ("pairs", "ranking"),
    [
        (outcomes("mi", 9, 0) + outcomes("kumi", 2, 0), [(SPEECH, 9), (TEXT, 2), (WORDS, 2)]),
        (outcomes("mi", 2, 0) + outcomes("kumi", 9, 0), [(TEXT, 9), (WORDS, 9), (SPEECH, 2)]),
        (outcomes("mi", 2, 0) + outcomes("pata", 9, 0, "páta"), [(TEXT, 9), (SPEECH, 2), (WORDS, 0)]),
        # Guesses answer for their excess over the given words' rate, and for nothing if that rate is not known.
        (outcomes("mi", 4, 36) + outcomes("nolu", 15, 5), [(WORDS, 13), (SPEECH, 6), (TEXT, 0)]),
        (outcomes("mi", 20, 20) + outcomes("nolu", 5, 15), [(SPEECH, 25), (TEXT, 0), (WORDS, 0)]),
        (outcomes("mi", 0, 3) + outcomes("nolu", 15, 5), [(SPEECH, 15), (TEXT, 0), (WORDS, 0)]),
    ],
)
def test_the_ranking_follows_the_errors(pairs, ranking, facts_of):
    assert [(each.title, each.errors) for each in ranked_advice(facts_of(pairs, GIVEN, GUESSED))] == ranking


@pytest.mark.parametrize(("text", "second"), [("nolu mi " * 9, WORDS), ("ku mi " * 9, TEXT), ("nolu nolu mi", TEXT)])
def test_with_no_speech_the_text_decides_the_second_place(text, second, facts_of):
    advice = ranked_advice(facts_of([], GIVEN, GUESSED, written=Counter(text.split())))
    assert [(each.title, each.errors) for each in advice[:2]] == [(SPEECH, None), (second, None)]


def test_sounds_are_confused_only_in_similar_words(facts_of):
    facts = facts_of(outcomes("pata", 3, 0, "bata") + outcomes("sole", 5, 0), GIVEN)
    assert facts.errors.confused_phones(facts.lexicon) == {("p", "b"): 3}


def test_a_word_that_only_dev_has_is_not_shown(facts_of):
    page = report_page(facts_of(outcomes("Nganga", 5, 0) + outcomes("sole", 2, 0), GIVEN))
    assert ">sole<" in page and "Nganga" not in page


@pytest.mark.parametrize(("command", "has_speech"), [("port", True), ("port", False), ("train", True), ("adapt", True)])
def test_the_commands_parse(command, has_speech, facts_of):
    phone_map = PhoneMap.of_phones({"a": "ɑ"})
    facts = facts_of(outcomes("mi", 1, 1) * has_speech, GIVEN, GUESSED, command=command, phone_map=phone_map)
    lines = findall("<pre[^>]*>(.*?)</pre>", report_page(facts))
    assert len(lines) == 5
    for _, name, *arguments in (shlex.split(unescape(line)) for line in lines):
        get_command(app).commands[name].make_context(name, arguments)
