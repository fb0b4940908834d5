import bz2
import gzip
import unicodedata

import pytest

from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.errors import InputError

ARPA = """\\data\\
ngram 1=4
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.6\tmé\t-0.25
-0.7\tba\t-0.125
-0.8\t</s>

\\2-grams:
-0.3\tmé ba\t-0.04
-0.2\t<s> mé\t-0.01
-0.4\tba </s>

\\3-grams:
-0.1\t<s> mé ba

\\end\\
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="lm.arpa", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return LanguageModel.read(tmp_path / name, **options)

    return read


def test_probabilities_back_off(read):
    model = read(ARPA)
    assert (model.order, model.vocabulary) == (3, ("mé", "ba"))
    assert model.log10_probability(["mé", "ba"]) == pytest.approx(-0.2 - 0.1 + (-0.04 - 0.4))
    assert model.log10_probability(["mé"]) == pytest.approx(-0.2 + (-0.01 - 0.25 - 0.8))
    assert model.log10_probability(["ba", "ba"]) == pytest.approx((-0.5 - 0.7) + (-0.125 - 0.7) - 0.4)
    assert model.log10_probability([]) == pytest.approx(-0.5 - 0.8)
    assert model.log10_probability(["other"]) == float("-inf")


SAME = {
    "spaces": ARPA.replace("\t", "  "),
    "windows": "\ufeff" + ARPA.replace("\n", "\r\n").rstrip(),
    "no blank lines": ARPA.replace("\n\n", "\n"),
    "decomposed": unicodedata.normalize("NFD", ARPA),
    "odd spaces": ARPA.replace("mé ba", "mé\u200b\u00a0ba"),
    "minus infinity": ARPA.replace("-99", "-inf"),
    "remarks": "Made on Tuesday\n" + ARPA,
    "padded counts": ARPA.replace("ngram 1=4", "ngram  1=     4"),
    "capital markers": ARPA.replace("s>", "S>"),
    "zero back-off": ARPA.replace("<s> mé ba", "<s> mé ba\t0"),
    "unreachable": ARPA.replace("2=3", "2=5").replace("ba </s>", "ba </s>\n-1\t<s> <s>\n-1\t</s> ba"),
}


@pytest.mark.parametrize("form", SAME)
def test_other_forms_give_the_same_model(read, form):
    assert read(SAME[form]).to_arpa() == read(ARPA).to_arpa()


def test_gzip_and_encodings(read):
    expected = read(ARPA).to_arpa()
    packed = gzip.compress(ARPA.encode("latin-1"))
    assert read(ARPA.encode("utf-16"), encoding="utf-16").to_arpa() == expected
    assert read(packed, "lm.gz", encoding="latin-1").to_arpa() == expected
    with pytest.raises(InputError, match=r"lm\.gz:8: .*`encoding`"):
        read(packed, "lm.gz")
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-20], "lm.gz", encoding="latin-1")
    assert read(ARPA, "lm.gz").to_arpa() == expected


def test_unknown_word_in_capitals_is_no_word(read):
    model = read(ARPA.replace("ba", "<UNK>"))
    assert model.vocabulary == ("mé",)
    assert model.log10_probability(["mé", "other"]) == pytest.approx(-0.74)


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("\\data\\", "", 1, "no \\data\\"),
        ("ngram 2=3", "ngram 2=three", 3, "ngram 2=COUNT"),
        ("ngram 2=3\n", "", 3, "ngram 2=COUNT"),
        ("ngram 3=1\n", "", 12, "highest order"),
        ("2=3", "2=2", 12, "has 3"),
        ("\\2-grams:", "\\3-grams:", 12, "expected \\2-grams:"),
        ("-0.7", "nan", 9, "'nan' is not a log probability"),
        ("-0.7", "0.7", 9, "not a log probability"),
        ("-0.7", "-0,7", 9, "not a log probability"),
        ("-0.125", "inf", 9, "not a back-off weight"),
        ("-0.125", "NaN", 9, "not a back-off weight"),
        ("ba </s>", "ba", 15, "a 2-gram"),
        ("ba </s>", "mé ba", 15, "also on line 13"),
        ("\tba\t", "\tme\u0301\t", 9, "also on line 8"),
        ("<s>", "start", 6, "lack <s>"),
        ("</s>", "end", 6, "lack </s>"),
        ("ba", "#0", 9, "reserves"),
        ("ba", "<eps>", 9, "reserves"),
        ("\\end\\\n", "\\end\\\n\\data\\\n", 21, "after \\end\\"),
    ],
)
def test_errors_name_the_line(read, old, new, line, problem):
    with pytest.raises(InputError) as caught:
        read(ARPA.replace(old, new))
    assert caught.value.place.endswith(f"lm.arpa:{line}")
    assert problem in caught.value.problem


def without(*lines):
    return "".join(line for line in ARPA.splitlines(keepends=True) if line.strip() not in lines)


def test_a_count_that_is_too_high_gets_a_notice(read, caplog):
    expected = read(ARPA).to_arpa()
    assert not caplog.text
    assert read(ARPA.replace("2=3", "2=40")).to_arpa() == expected
    assert "3 of the 40 2-grams" in caplog.text


def test_an_ngram_without_its_history_is_left_out(read, caplog):
    model = read(without("-0.2\t<s> mé\t-0.01"))
    assert model.log10_probability(["mé", "ba"]) == pytest.approx((-0.5 - 0.6) - 0.3 + (-0.04 - 0.4))
    assert "lm.arpa:17: this n-gram is left out" in caplog.text and "(1 such in all)" in caplog.text


def test_a_word_that_was_taken_from_the_unigrams_takes_its_ngrams_along(read, caplog):
    model = read(without("-0.7\tba\t-0.125"))
    assert model.vocabulary == ("mé",) and [len(table) for table in model.tables] == [3, 1, 0]
    assert model.log10_probability(["mé"]) == pytest.approx(-0.2 + (-0.01 - 0.25 - 0.8))
    assert "(3 such in all)" in caplog.text


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("content", [b"mmap lm format version 5\n\0\0\x80\xbf", b"\xd6\xfd\xb2\x7e\6\0\0\0vector"])
def test_a_binary_file_is_not_blamed_on_its_encoding(read, content, pack):
    with pytest.raises(InputError, match="not an ARPA file") as caught:
        read(pack(content))
    assert "`encoding`" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_model_in_another_encoding_is_told_so(read, encoding):
    with pytest.raises(InputError, match="`encoding`"):
        read(ARPA.encode(encoding))


def test_a_file_cut_anywhere_is_refused(read):
    for length in range(len(ARPA) - 1):
        with pytest.raises(InputError):
            read(ARPA[:length])


@pytest.mark.parametrize("name", ["absent.arpa", "absent.arpa.gz"])
def test_missing_file(tmp_path, name):
    with pytest.raises(InputError, match="Check the path"):
        LanguageModel.read(tmp_path / name)
