"""Drafts as editors change them, read back as a corpus."""

import hashlib
import logging
import random
import re
import unicodedata

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.drafts import human_text, marked

LINES = ["awa dza mω", "bo awa l'eau", "kω-ko awa ílo", "sω ce", "ırmak ɗe", "pi pu"]
FORMS = ["elan", "textgrid", "transcriber"]


def released(line):
    return f"{line} [auto:{hashlib.sha256(line.encode()).hexdigest()[:6]}]"


@pytest.fixture
def edited(write, tmp_path):
    """The sentences of a draft of LINES, after `change` has been made to each line with its mark."""

    def read(form, change, mark=marked, everywhere=lambda text: text):
        words = [
            (word, 3 * n + k, 3 * n + k + 0.7) for n, line in enumerate(LINES) for k, word in enumerate(line.split())
        ]
        path = write(
            form, ("", 0, 20, [(word, start * 0.9 + start // 3, end * 0.9 + start // 3) for word, start, end in words])
        )
        text = path.read_text("utf-8")
        for line in LINES:
            assert marked(line) in text
            text = text.replace(marked(line), change(mark(line)))
        path.write_text(everywhere(text), "utf-8")
        return [" ".join(words) for words in Corpus.read(tmp_path).sentences]

    return read


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("mark", [marked, released])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("awa", "Awa"),
        ("awa", "«AWA»,"),
        (" [", ". ["),
        (" [", " ? ["),
        ("]", "]."),
        ("'", "’"),
        ("'", "ʼ"),
        ("í", "i\u0301"),
        (" ", "\u00a0"),
        ("dza ", "dza,"),
        (" [", " [check this] ["),
        ("a", "A"),
        (":", "ː"),
        (":", ": "),
        ("[", "("),
        ("pi pu", "[pi pu]"),
    ],
)
def test_an_edit_that_leaves_the_words_alone_accepts_nothing(edited, form, mark, old, new):
    assert edited(form, lambda line: line.replace(old, new), mark) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("change", [str.upper, str.title, lambda line: re.sub(r"[^\w\s]", "", line)])
def test_a_change_to_every_letter_or_mark_accepts_nothing(edited, form, change):
    assert edited(form, change) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("mark", [marked, released])
@pytest.mark.parametrize(
    ("old", "new"), [("awa", "hawa"), ("awa ", ""), ("ω", "ɔ"), ("a", "aa"), ("a", "á"), ("o", "ɔ")]
)
def test_a_new_spelling_throughout_accepts_nothing(edited, form, mark, old, new):
    assert edited(form, lambda line: line.replace(old, new), mark) == []


@pytest.mark.parametrize("form", FORMS)
def test_a_correction_counts_among_replacements(edited, form, caplog):
    change = lambda line: line.replace("ω", "ɔ").replace("awa", "hawa").replace("dza", "nza")  # noqa: E731
    assert edited(form, change) == ["hawa nza mɔ"]
    assert "left out 3 annotations that only find-and-replace" in caplog.text


@pytest.mark.parametrize("form", FORMS)
def test_replacing_on_all_tiers_accepts_nothing(edited, form):
    assert edited(form, str, everywhere=lambda text: text.replace("ɗ", "d")) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("mark", [marked, released])
def test_checked_lines_are_taken_and_counted(edited, form, mark, caplog):
    def check(line):
        line = line.replace("awa dza", "awadza").replace("ílo", "ìlo").replace("sω", "wa sω")
        return "pi pu" if line.startswith("pi") else line + " ya" if "ɗe" in line else line

    caplog.set_level(logging.INFO, "xlkaldi")
    assert edited(form, check, mark) == ["awadza mω", "kω-ko awa ìlo", "wa sω ce", "ırmak ɗe ya", "pi pu"]
    assert "Took 5 draft lines as transcripts: 4 corrected, and 1 with the mark deleted" in caplog.text


def test_marks_whose_letters_were_replaced_accept_nothing_even_with_no_tier_of_words(edited):
    without_copy = lambda text: re.sub("<Topic .*", "", text)  # noqa: E731
    assert edited("transcriber", lambda line: line.replace("a", "á"), everywhere=without_copy) == []


def test_a_new_spelling_accepts_nothing_where_speakers_share_a_segment(write, tmp_path, caplog):
    turns = [
        (name, 5 * n, 5 * n + 3, [(word, 1, 2)]) for n in range(3) for name, word in (("ann", "kωl"), ("bo", "mωn"))
    ]
    path = write("transcriber", *turns)
    path.write_text(re.sub("(?m)^([km])ω", r"\1ɔ", path.read_text("utf-8")), "utf-8")
    assert not Corpus.read(tmp_path).sentences
    assert "left out 6 annotations that only find-and-replace" in caplog.text


def test_the_checksum_is_fixed():
    assert marked("«Ílo», L’eau!")[-13:] == released("ílo leau")[-13:]


def test_random_capitals_and_punctuation_change_nothing_and_a_letter_does():
    rng = random.Random(0)
    for _ in range(200):
        words = ["".join(rng.choices("abíıŋɓωßжա", k=rng.randint(1, 5))) for _ in range(rng.randint(1, 6))]
        mark = marked(" ".join(words))[-13:]
        typed = [rng.choice(["", "¿", "“"]) + rng.choice([str, str.upper, str.title])(word) for word in words]
        line = unicodedata.normalize("NFD", "".join(word + rng.choice([" ", ", ", "—", "। ", "!"]) for word in typed))
        assert human_text(line + mark) is None
        assert human_text(f"k{line}{mark}") is not None


def grid(tmp_path, **tiers):
    text = f'"ooTextFile" "TextGrid" 0 30 <exists> {len(tiers)}\n'
    for name, spans in tiers.items():
        text += f'"IntervalTier" "{name.replace("_", "-")}" 0 30 {len(spans)}\n'
        text += "".join(f'{start} {end} "{words}"\n' for start, end, words in spans)
    (tmp_path / "in/day 1/a.TextGrid").write_text(text, "utf-8")
    return [" ".join(words) for words in Corpus.read(tmp_path).sentences]


ONE, TWO = marked("ba ma"), marked("ko lo")
WORDS = [(1, 2, "ba"), (2, 3, "ma"), (4, 5, "ko"), (5, 6, "lo")]


@pytest.mark.usefixtures("write")
@pytest.mark.parametrize(
    ("lines", "taken"),
    [
        ([(1, 2, "ba"), (2, 3, ONE[3:])], []),  # split, as Praat and Transcriber do
        ([(1, 2.5, "ba ma"), (2.5, 3, ONE[6:])], []),
        ([(1, 2, ONE), (2, 3, ONE)], []),  # split, with the text in both halves
        ([(1, 2, ONE.replace("ma ", "")), (2, 3, ONE[3:])], []),
        ([(1, 6, f"{ONE} {TWO}")], []),
        ([(1, 6, f"{ONE.replace('ma ', 'mi ')} {TWO}")], []),  # half of it is unchecked
        ([(1, 6, f"ba mi {TWO}")], []),
        ([(1, 6, f"{ONE} ko li")], []),
        ([(1, 6, f"{ONE.replace('ma ', 'mi ')} {TWO.replace('lo ', 'li ')}")], ["ba mi ko li"]),
        ([(1, 3, "ba ma"), (4, 6, TWO)], ["ba ma"]),
        ([(1, 2, "bi"), (2, 3, "mi " + ONE[6:])], ["bi", "mi"]),
    ],
)
def test_splitting_and_merging_check_nothing(tmp_path, lines, taken):
    assert grid(tmp_path, auto=lines, xlkaldi_words=WORDS) == taken


@pytest.mark.usefixtures("write")
def test_the_later_of_two_checked_drafts_counts(tmp_path):
    assert grid(tmp_path, auto=[(1, 3, "ba ma"), (4, 6, "ko")], auto_2=[(1.1, 3, "ba mi")]) == ["ba mi", "ko"]
