import unicodedata

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.drafts import WORD_TIER, marked
from xlkaldi.runtime.errors import InputError

ONE = {"Awa": [(1, 2, "bá ma")]}


def dependent(name, parent, *annotations):
    """Each annotation is an id, its parent's, the previous one's and a text."""
    body = "".join(
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{key}" ANNOTATION_REF="{ref}" PREVIOUS_ANNOTATION="{previous}">'
        f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
        for key, ref, previous, text in annotations
    )
    return f'<TIER TIER_ID="{name}" PARENT_REF="{parent}">{body}</TIER>'


def test_only_annotated_speech_becomes_utterances(tmp_path, eaf, sound, said):
    sound(tmp_path / "a.wav")
    lines = [(1, 2, "ba (laughs) ma"), (2, 3, ""), (3, 4, "[noise]"), (4, 5, "xxx."), (7, 8.5, "ko (ma)")]
    for path in eaf(tmp_path / "a.eaf", {"Awa": lines, "notes": []}), tmp_path:
        corpus = Corpus.read(path)
        assert said(corpus) == [("a", 1, 2, "ba (laughs) ma"), ("a", 7, 8.5, "ko (ma)")]
        assert ([each.id for each in corpus], corpus.seconds) == (["a-00001000", "a-00007000"], 2.5)
    assert said(Corpus.read(tmp_path, annotations=False)) == [("a", 0, None, None)]


def test_time_origin_shifts_into_the_recording(tmp_path, eaf, sound):
    sound(tmp_path / "gone.wav")
    (utterance,) = Corpus.read(eaf(tmp_path / "a.eaf", ONE, 'MEDIA_URL="file:///x/gone.wav" TIME_ORIGIN="2500"'))
    assert utterance.audio.read(8000)[[0, -1]] == pytest.approx([0.035, 0.045], abs=1e-4)


def test_dependent_tiers_take_their_parents_times_and_speaker(tmp_path, eaf, said):
    extra = dependent("tx", "ref", ("x", "ref0", "", "ba ma")) + dependent("ft", "tx", ("f", "x", "", "my dog"))
    extra += dependent("wd", "tx", ("w2", "x", "w1", "ma"), ("w1", "x", "", "ba"))
    path = eaf(tmp_path / "a.eaf", {"ref": [(1, 2, "001")]}, extra=extra)
    path.write_text(path.read_text().replace('TIER_ID="ref"', 'TIER_ID="ref" PARTICIPANT="Awa"'))
    for tiers in None, "tx", "W*":
        assert said(Corpus.read(path, tiers=tiers)) == [("Awa", 1, 2, "ba ma")]


def test_words_without_times_are_joined(tmp_path, eaf, said):
    path = eaf(tmp_path / "a.eaf", {"w": [(1, 2, "ba"), (2, 3, "ma"), (3, 4, "ko")]})
    path.write_text(path.read_text().replace(' TIME_VALUE="2000"', ""))
    assert said(Corpus.read(path)) == [("a", 1, 3, "ba ma"), ("a", 3, 4, "ko")]


def test_an_ambiguous_file_lists_its_tiers(tmp_path, eaf, said):
    path = eaf(tmp_path / "a.eaf", {"Awa": [(1, 2, "ba")], "Bo": [(3, 4, "ma")], "English": [(1, 2, "dog")]})
    for tiers in None, "French":
        with pytest.raises(InputError, match=r"'Awa' \(1, such as 'ba'\), 'Bo'.*'English'.*`tiers`"):
            Corpus.read(path, tiers=tiers)
    assert said(Corpus.read(path, tiers=["awa", "B?"])) == [("Awa", 1, 2, "ba"), ("Bo", 3, 4, "ma")]
    assert said(Corpus.read(path, tiers=["Awa", "Bo"], speakers="b*")) == [("Bo", 3, 4, "ma")]
    with pytest.raises(InputError, match=r"no speaker 'Cy'\. Give `speakers` one of 'Awa', 'Bo'"):
        Corpus.read(path, tiers=["Awa", "Bo"], speakers=["Cy"])


def test_speech_that_is_talked_over_is_left_out(tmp_path, eaf, said, caplog):
    a, b = [(0, 5, "long"), (6, 7, "both")], [(2, 2.5, "mm"), (6.2, 7.5, "both"), (8, 9, "alone")]
    path = eaf(tmp_path / "a.eaf", {"tx@A": a, "tx@B": b, "ft@A": [(0, 5, "gloss")]})
    assert said(Corpus.read(path)) == [("A", 0, 5, "long"), ("B", 8, 9, "alone")]
    assert "left out 3 annotations that other speech covers over 20% of, at 2.00, 6.00, 6.20 s" in caplog.text
    assert said(Corpus.read(path, tiers="tx@A")) == [("A", 0, 5, "long")]


@pytest.mark.parametrize(
    ("media", "recording"),
    [
        ('MEDIA_URL="file:///D:/field/my%20day.WAV"', "notes/my day.wav"),
        ('MEDIA_URL="C:\\field\\é.wav"', unicodedata.normalize("NFD", "notes/é.flac")),
        ('MEDIA_URL="file:///x/b.wav" RELATIVE_MEDIA_URL="../sounds/b.wav"', "sounds/b.wav"),
        ('MEDIA_URL="file:///x/b.mp4"', "audio/b.wav"),
        ('MEDIA_URL="file:///x/renamed.wav"', "notes/a.wav"),
    ],
)
def test_a_recording_is_found_when_its_path_is_stale(tmp_path, eaf, sound, media, recording):
    sound(tmp_path / recording, 3)
    for path in eaf(tmp_path / "notes/a.eaf", ONE, media), tmp_path:
        assert [each.audio.path for each in Corpus.read(path)] == [tmp_path / recording]


def test_recordings_of_one_name_are_kept_apart(tmp_path, eaf, sound):
    first = sound(tmp_path / "day1/ZOOM0001.WAV", 3)
    for day in "day1", "day2":
        sound(tmp_path / day / "ZOOM0001.WAV", 3)
        eaf(tmp_path / day / "ZOOM0001.eaf", ONE, f'MEDIA_URL="{first.as_uri()}"')
    eaf(tmp_path / "day3/ZOOM0001.eaf", ONE)
    found = {each.id: each.audio.path.parent.name for each in Corpus.read(tmp_path)}
    assert found == {f"{day}/ZOOM0001-00001000": day for day in ("day1", "day2", "day3")}
    assert len(Corpus.read(tmp_path).readable()) == 2


def test_generated_annotations_count_only_once_corrected(tmp_path, eaf, said, caplog):
    lines = [(1, 2, marked("ba").replace("ba", "bo", 1)), (3, 4, marked("ma")), (5, 6, "ko " + marked("ma"))]
    path = eaf(tmp_path / "a.eaf", ONE | {"auto": lines, WORD_TIER: [(7, 8, "ma")]})
    for tiers in None, "Awa", "*":
        assert said(Corpus.read(path, tiers=tiers)) == [("a", 1, 2, "bá ma"), ("a", 5, 6, "ko ma")]
    assert "left out 1 generated annotations" in caplog.text


def test_a_copy_of_an_annotation_file_adds_nothing(tmp_path, eaf, sound, said):
    sound(tmp_path / "a.wav")
    eaf(tmp_path / "a.eaf", ONE)
    eaf(tmp_path / "out/a.eaf", ONE | {"auto": [(5, 6, "ko")]})
    assert [each[1:] for each in said(Corpus.read(tmp_path))] == [(1, 2, "bá ma"), (5, 6, "ko")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<ANNOTATION_D", '<!DOCTYPE x [<!ENTITY a "b">]><ANNOTATION_D', ":2: the file has entities"),
        ("</ANNOTATION_DOCUMENT>", "", "not sound XML"),
        ('"1000"', '"soon"', ":4: 'soon' is not a time"),
        ("ANNOTATION_DOCUMENT", "html", "<html>"),
        ("</TIER>", "</TIER>" + dependent("tx", "Awa", ("x", "x", "", "ring")), "lost its parent"),
    ],
)
def test_faults_are_named(tmp_path, eaf, old, new, message):
    path = eaf(tmp_path / "a.eaf", ONE)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        Corpus.read(path)


def test_the_declared_encoding_comes_first(tmp_path, eaf):
    path = eaf(tmp_path / "a.eaf", ONE)
    assert Corpus.read(path, encoding="cp1252").sentences == [("bá", "ma")]
    path.write_text(path.read_text("utf-8"), "cp1252")
    with pytest.raises(InputError, match=r"a\.eaf:6: .*`encoding`"):
        Corpus.read(path)
    assert Corpus.read(path, encoding="cp1252").sentences == [("bá", "ma")]
