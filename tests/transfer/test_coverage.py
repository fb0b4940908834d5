from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError


def heard_strings(source, language):
    """From the stored alignments, which the statistics under test only summarise."""
    for part in source.aligned_frames():
        for number, alignment in zip(part.languages, part.alignment.by_utterance, strict=True):
            if language in ("(all)", source.languages[number]):
                yield [source.model.inventory.unit(unit).phone for unit in alignment.units[alignment.starts]]


def brute_force(strings, source, language, width):
    text = " | ".join(" ".join(["", *string, ""]) for string in heard_strings(source, language))
    grams = [" ".join(string[n : n + width]) for string in strings for n in range(len(string) - width + 1)]
    return [np.mean([f" {gram} " in text for gram in each]) for each in (set(grams), grams)]


def spell(lexicon, words):
    return [phone.symbol for word in words for phone in lexicon[word][0].phones]


def test_coverage_of_a_lexicon(toy, toy_source):
    strings = [spell(toy.lexicon, [word]) for word in toy.lexicon]
    rows = xk.coverage(toy.lexicon, source=toy_source)
    for row in rows:
        expected = [brute_force(strings, toy_source, row.language, width)[0] for width in (1, 3)]
        assert list(row[1:]) == pytest.approx([*expected, None, None])
    assert rows[0].triphones >= rows[1].triphones >= rows[2].triphones


def test_coverage_of_running_text(toy, toy_source):
    lexicon, corpus = toy.lexicon, toy.corpus()
    strings = [spell(lexicon, words) for words in corpus.sentences]
    for row in xk.coverage(lexicon, corpus, toy_source):
        assert [row.monophones, row.monophones_in_text] == pytest.approx(brute_force(strings, toy_source, row[0], 1))
        assert [row.triphones, row.triphones_in_text] == pytest.approx(brute_force(strings, toy_source, row[0], 3))


def test_tones_do_not_count_and_an_unknown_word_breaks_triphones(toy, toy_source, lexicon_of):
    corpus = xk.Corpus([replace(toy.corpus().utterances[0], words=("pa", "zork", "pa", "qa"))], "x", toy.folder)
    together = xk.coverage(lexicon_of("pa p á", "qa ʘ a"), corpus, toy_source)[0]
    assert together == ("(all)", pytest.approx(2 / 3), 0, pytest.approx(5 / 6), 0)
    lexicon = lexicon_of("pa p a")
    assert xk.coverage(lexicon, xk.Corpus(corpus, "x", toy.folder), toy_source)[0].triphones is None
    with pytest.raises(InputError, match="no transcript has a word"):
        xk.coverage(lexicon_of("ti t i"), corpus, toy_source)


@pytest.mark.parametrize(("name", "columns"), [("lexicon.txt", 3), ("utterances.tsv", 5)])
def test_the_command_ranks_a_language_first_for_itself(toy_source, toy_source_languages, run_xlkaldi, name, columns):
    result = run_xlkaldi("source", "coverage", toy_source_languages[1].folder / name, "--source", toy_source.folder)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert [row[0] for row in rows] == ["language", "(all)", "south", "north"]
    assert len(rows[2]) == columns and rows[2][1] == "100.0"
