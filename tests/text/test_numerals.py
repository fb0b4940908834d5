import random

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.text import Normalizer
from xlkaldi.text.numerals import _BY_NAME


@pytest.mark.parametrize(
    ("language", "typed", "expected"),
    [
        ("id", "Lantai 2, (11) 1.500", "lantai dua sebelas seribu lima ratus"),
        ("Indonesian", "2.000.000 3,05 7,00", "dua juta tiga koma nol lima tujuh"),
        ("en", "1,500 1.500", "one thousand five hundred one point five zero zero"),
        ("english", "1984 2000", "nineteen eighty-four two thousand"),
        ("en", "1,984", "one thousand nine hundred eighty-four"),
        ("en-GB", "007 0 0.5", "zero zero seven zero zero point five"),
        ("en", "1" * 5000, "one " * 5000),
        ("en_IN", "2,00,000", "two lakh"),
        ("fr", "10 000 et 2 10", "dix mille et deux dix"),
        ("en", "10 100", "ten one hundred"),
        ("fa", "۲۰", "بیست"),
        ("id", "ma1 2nd a² ² 10.30 1/2 2-3 1.2.3", "ma1 2nd a² ² 10.30 1/2 2-3 1.2.3"),
        ("ru", "3 3,5", "три 3,5"),
        ("pl", "3,5", "3,5"),
        ("mboshi", "12 3.5", "12 3.5"),
        ("it_was_noisy", "12", "12"),
        (None, "12", "12"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_numerals_are_read_as_the_language_writes_them(language, typed, expected):
    assert Normalizer(None, language).words(typed.split()) == tuple(expected.split())


@pytest.mark.parametrize(
    ("language", "vocabulary", "typed", "expected"),
    [
        ("en", "TWENTY ONE", "21 22", "TWENTY ONE 22"),
        ("en", "2 two three", "2, 3", "2 three"),
        ("fr", "10 000 dix mille", "10 000", "10 000"),
        ("es", "una", "1", "una"),
        ("no", "wa ngá", "wa 3 12", "wa 3 12"),
        ("zh", "ma1 ma3", "Ma1 ma2 3", "ma1 ma2 3"),
    ],
)
def test_the_vocabulary_decides_what_is_spelt(language, vocabulary, typed, expected):
    assert Normalizer(vocabulary.split(), language).words(typed.split()) == tuple(expected.split())


@pytest.mark.parametrize("code", sorted({language.code for language in _BY_NAME.values()}))
def test_every_language_tells_numbers_apart(code):
    normalizer, chance = Normalizer(None, code), random.Random(0)
    small = [str(number) for number in range(101)]
    assert all(not any(map(str.isdigit, "".join(normalizer.words([number])))) for number in [*small, "007"])
    numbers = {*small, *(str(chance.randrange(10**digits)) for digits in range(3, 15)), "3.25", "3.26", "4,25", "4,26"}
    assert len({normalizer.words([number]) for number in numbers} - {()}) == len(numbers)


@pytest.mark.parametrize(
    ("folder", "language", "expected"), [("id", None, "dua"), ("test", None, "2"), ("test", "indonesian", "dua")]
)
def test_a_corpus_spells_numbers_in_its_language(tmp_path, folder, language, expected):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "utterances.tsv").write_text("audio\ttext\na.wav\tLantai 2.\n")
    corpus = Corpus.read(tmp_path / folder, language=language)
    assert corpus.normalized({"lantai", "dua"}).sentences == [("lantai", expected)]
