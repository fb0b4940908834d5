import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.drafts import marked
from xlkaldi.runtime.errors import InputError

TIMES = "Begin Time - ss.msec|End Time - ss.msec"
LINK = '"#file:///C:/old/{} -- offset: {}, duration: 00:00:10.000 / 10.000 / 10000"\n'


def export(path, text):
    path.write_text(text.replace("|", "\t"), "utf-8")
    return path


@pytest.mark.parametrize(
    "text",
    [
        "tx||00:00:01.000|1.0|00:00:02.500|2.5|00:00:01.500|1.5|ba ma\n"
        "tx||00:00:03.000|3.0|00:00:04.000|4.0|00:00:01.000|1.0|7\n"
        "ft||00:00:01.000|1.0|00:00:02.500|2.5|00:00:01.500|1.5|the dog\n",
        "My story\n\ntx|1000|2500|1500|ba ma\ntx|3000|4000|1000|7\ntx|5000|6000|1000|\n",
        '"tx","",1.0,2.5,"ba ma"\n"tx","",3.0,4.0,"7"\n',
        "1.000000|2.500000|ba ma\n3.000000|4.000000|7\n",
        LINK.format("story.wav", 0) + f"{TIMES}|ft|tx\n1.0|2.5|the dog|ba ma [a1]\n3.0|4.0||7 [a2]\n",
        f"{TIMES}|tx|word\n1.0|1.7|ba ma|ba\n1.7|2.5|ba ma|ma\n3.0|4.0|7|7\n",
        "Temps de départ - msec|temps de fin - msec|Durée - msec|parole\n1000|2500|1500|ba ma\n3000|4000|1000|7\n",
        "line|tmin|tier|text|tmax\n1|0|tx|?|1\n2|1|tx|ba ma|2.5\n3|1|ft|the dog|2.5\n4|3|tx|7|4\n",
        "tmin,text,tmax\n1,ba ma,2.5\n3,7,4\n",
        "audio,tier,start,end,text\nstory.wav,tx,1,2.5,ba ma\nstory.wav,ft,1,2.4,the dog\nstory.wav,tx,3,4,7\n",
    ],
)
@pytest.mark.parametrize("name", ["story.txt", "Story.csv", "story.Table"])
def test_forms_of_one_export(tmp_path, sound, said, text, name):
    for path in export(tmp_path / name, text), sound(tmp_path / "story.wav"), tmp_path:
        corpus = Corpus.read(path)
        assert [each[1:] for each in said(corpus)] == [(1, 2.5, "ba ma"), (3, 4, "7")]
        assert {each.audio.path for each in corpus} == {tmp_path / "story.wav"}


@pytest.mark.parametrize(
    "text",
    [
        f"{TIMES}|tx|File|File Path\n1.0|2.0|ba|a.eaf|C:\\old\\a.eaf\n1.0|2.0|ma|b.eaf|C:\\old\\b.eaf\n",
        "tx||1.0|2.0|ba|a.eaf\ntx||1.0|2.0|ma|b.eaf\n",
        f'{TIMES}|tx\n\n"#a.eaf"\n1.0|2.0|ba\n\n"#b.eaf"\n1.0|2.0|ma\n',
        f"{TIMES}|tx\n{LINK.format('a.wav', 0)}1.0|2.0|ba\n{LINK.format('b.wav', 0)}1.0|2.0|ma\n",
        "tmin|text|tmax|filename\n1|ba|2|a.TextGrid\n1|ma|2|b.TextGrid\n",
        "recording,start,end,text\na.wav,1,2,ba\nb.wav,1,2,ma\n",
    ],
)
def test_an_export_of_several_files(tmp_path, sound, text):
    a, b, _ = (sound(tmp_path / f"{name}.wav") for name in ("a", "b", "all"))
    corpus = Corpus.read(export(tmp_path / "all.txt", text))
    assert [(u.id, u.audio.path, u.words) for u in corpus] == [("a-00001000", a, ("ba",)), ("b-00001000", b, ("ma",))]


def test_tiers_and_speakers_are_chosen_as_in_the_file_itself(tmp_path, sound, said):
    sound(tmp_path / "a.wav")
    table = export(tmp_path / "a.txt", "wo|1|1.0|2.0|ba\nfr|1|1.0|2.0|chien\nwo|1|2.0|3.0|ba\n")
    with pytest.raises(InputError, match=r"'wo' .*'fr' .*`tiers`"):
        Corpus.read(table)
    assert said(Corpus.read(table, tiers="wo")) == [("1", 1, 2, "ba"), ("1", 2, 3, "ba")]


def test_a_draft_stays_unchecked_in_an_export(tmp_path, sound):
    sound(tmp_path / "a.wav")
    table = export(tmp_path / "a.txt", f"auto||1.0|2.0|{marked('ba')}\nauto||3.0|4.0|ma\nxlkaldi-words||1.0|2.0|ba\n")
    assert Corpus.read(table).sentences == [("ma",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tmin|text|tmax\n1|ba|2\n1|dog|2\n", ":3: the same stretch has another text at .*:2"),
        (LINK.format("a.wav", 1500) + "tx||1.0|2.0|ba\n", ":1: the recording has an offset"),
        (f"{TIMES}|tx\n1.0||ba\n", ":2: the row lacks a time"),
        ("tmin,tmax,text\n1,2,ba, ma\n", ":2: the row has other cells"),
        ("tx|1.0|2.0|ba\ntx|n/a|3.0|ma\ntx|3.0|4.0|ko\n", ":2: 'n/a' is not a time"),
        ("a.wav|1.0|2.0|ba\n", ":1: no header row"),
    ],
)
def test_faults_in_an_export_name_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        Corpus.read(export(tmp_path / "a.txt", text))


def test_praat_saves_a_table_in_utf_16(tmp_path, sound):
    sound(tmp_path / "a.wav")
    (tmp_path / "a.txt").write_bytes("\ufefftmin\ttext\ttmax\n1\tŋa\t2\n".encode("utf-16-be"))
    assert Corpus.read(tmp_path).sentences == [("ŋa",)]


@pytest.mark.parametrize("text", ["start,end,f0\n0.1,0.2,120.5\n", "0.1,0.2,120.5\n0.2,0.3,121.5\n"])
def test_measurements_beside_a_recording_are_no_transcript(tmp_path, sound, text):
    sound(export(tmp_path / "a.csv", text).with_suffix(".wav"))
    assert [each.words for each in Corpus.read(tmp_path)] == [None]
