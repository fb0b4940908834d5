import re

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError

LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = -0
xmax = 9
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "TextTier"
        name = "pitch"
        xmin = 0
        xmax = 9
        points: size = 1
        points [1]:
            number = 1
            mark = "high"
    item [2]:
        class = "IntervalTier"
        name = "Awa"
        xmin = 0
        xmax = 9
        intervals: size = 3
        intervals [1]:
            xmin = 0
            xmax = 5e-01
            text = "sil"
        intervals [2]:
            xmin = 5e-01
            xmax = 2
            text = "ŋa! ""ba"" [1]
3 ma"
        intervals [3]:
            xmin = 2
            xmax = 9
            text = ""
"""
HEAD, BODY = LONG.split("\n\n")
SHORT = HEAD + "\n\n" + re.sub(r"(?m)^.*(= |\? )|^.*\]:\n", "", BODY)


@pytest.mark.parametrize("text", [LONG, SHORT, "\ufeff" + LONG.replace("\n", "\r\n"), SHORT.rstrip()])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_all_forms_give_the_same(tmp_path, sound, said, text, encoding):
    sound(tmp_path / "a.flac")
    (tmp_path / "a.TextGrid").write_bytes(text.encode(encoding))
    corpus = Corpus.read(tmp_path)
    assert (said(corpus), corpus.seconds) == ([("a", 0.5, 2, 'ŋa! "ba" [1] 3 ma')], 1.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG[:-20].encode(), "cut short"),
        (LONG.replace("size = 3", "size = 2").encode(), ":34: there is more here"),
        (LONG.replace("xmax = 2", "xmax = two").encode(), ":31: a TextGrid has a number here"),
        (LONG.replace("ŋ", "é").encode("cp1252"), ":31: .*`encoding`"),
        (b"ooBinaryFile\x08TextGrid\0\0", "binary"),
        (b"ooBinaryFile\x08TextGrid\x3f\xf8\0", "binary"),
        (LONG.replace('"TextGrid"', '"Pitch"').encode(), "not a TextGrid"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "a.TextGrid").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Corpus.read(tmp_path / "a.TextGrid")


def test_tiers_of_one_name_can_be_told_apart(tmp_path):
    tiers = "".join(f'"IntervalTier" "Awa" 0 9 1 0 9 "{text}"\n' for text in ("dog", "ba"))
    (tmp_path / "a.TextGrid").write_text(f"{HEAD}\n0 9 <exists> 2\n{tiers}")
    assert Corpus.read(tmp_path / "a.TextGrid", tiers="Awa-2").sentences == [("ba",)]


@pytest.mark.parametrize(("seconds", "start"), [(4, 1), (6, 3), (10, 3)])
def test_a_grid_cut_out_with_its_recording_starts_where_that_does(tmp_path, sound, said, seconds, start):
    sound(tmp_path / "a.wav", seconds)
    (tmp_path / "a.TextGrid").write_text(f'{HEAD}\n2 6 <exists> 1 "IntervalTier" "Awa" 2 6 1 3 4 "ba"')
    assert said(Corpus.read(tmp_path)) == [("a", start, start + 1, "ba")]


def test_backslash_trigraphs_get_a_notice(tmp_path, caplog):
    (tmp_path / "a.TextGrid").write_text(LONG.replace("ŋ", r"\ng"))
    Corpus.read(tmp_path / "a.TextGrid")
    assert r"a.TextGrid:31: \ng is read as it is typed" in caplog.text
