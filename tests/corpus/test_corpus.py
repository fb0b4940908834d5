import unicodedata

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError

TABLE = "id\tspeaker\taudio\ttext\nu 2\tbo\taudio/b.wav\tÉ, ba\nu1\tal\taudio/a.wav\tma\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "wolof"
    write_audio(folder / "audio/a.wav", 1)
    write_audio(folder / "audio/b.wav", 2)
    return folder


def write_audio(path, seconds=0.1):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.full(round(8000 * seconds), 0.25), 8000)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def summary(corpus):
    return [(u.id, u.speaker, u.audio.seconds, u.words) for u in corpus]


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n\r\n").replace("É, ", "E\u0301,\u00a0"),
        TABLE.replace("\t", ";").replace("audio/", "audio\\"),
        TABLE.replace("É, ba", '"É, ba"') + "\t\t\t\nid\tspeaker\taudio\ttext\n",
        'Trip, audio and text\n\nText,Audio,ID,Speaker,notes\n"É,\nba",audio/b.wav,u 2,bo\nma, audio/a.wav,u1,al,x',
    ],
)
@pytest.mark.parametrize("name", ["utterances.tsv", "utterances.csv"])
def test_forms_of_one_table(folder, table, name):
    write(folder, {name: table})
    for corpus in (Corpus.read(folder), Corpus.read(folder / name)):
        assert summary(corpus) == [("u 2", "bo", 2, ("É,", "ba")), ("u1", "al", 1, ("ma",))]
        assert (corpus.language, corpus.folder) == ("wolof", folder)
        assert (corpus.seconds, corpus.speakers, len(corpus)) == (3, ("al", "bo"), 2)


def test_only_the_audio_column_is_required(folder):
    corpus = Corpus.read(write(folder, {"utterances.tsv": "audio\naudio/a.wav\n"}))
    assert summary(corpus) == [("audio/a", "audio/a", 1, None)]
    assert corpus.utterances[0].origin == f"{folder / 'utterances.tsv'}:2"


def test_segments_of_a_recording_share_its_speaker(folder):
    write(folder, {"utterances.csv": "audio;start;end;text\naudio/b.wav;0;0,5;\naudio/b.wav;0:00:01.25;;a\n"})
    assert summary(Corpus.read(folder)) == [
        ("audio/b-00000000", "audio/b", 0.5, ()),
        ("audio/b-00001250", "audio/b", 0.75, ("a",)),
    ]


def test_an_open_quote_in_tab_separated_text_swallows_no_rows(folder):
    write(folder, {"utterances.tsv": 'audio\ttext\naudio/a.wav\t"ba\naudio/b.wav\tma"\n'})
    assert Corpus.read(folder).sentences == [('"ba',), ('ma"',)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,text\nu,a\n", ":1: no header row names an 'audio' column"),
        ("audio,text\n", "holds no utterances"),
        ("audio,text,Text\na.wav,a,b\n", ":1: two columns are named 'text'"),
        ("audio,text\na.wav,ba, ma\n", ":2: the row has 3 cells"),
        ('audio,text\na.wav,"ba\nb.wav,ma\n', ":2: the row cannot be read"),
        ("audio,text\n,ba\n", ":2: the row names no audio"),
        ("id,audio\nu,a.wav\nu,b.wav\n", ":3: the id 'u' is also at .*:2"),
        ("audio,start,end\na.wav,nan,1\n", ":2: 'nan' is not a time"),
        ("audio,start,end\na.wav,2,1\n", ":2: the segment ends"),
        ("audio,start,end\na.wav,,2\n", ":2: the row has an end but no start"),
        ("audio,start\na.wav,2\n", ":1: .* no 'end' column"),
        ("audio,start_sample,end_sample\na.wav,0,800\n", ":1: the column 'start_sample' is not in seconds"),
        ("audio;start_ms;end_ms\na.wav;0;2,970\n", ":2: '2,970' is not a time in milliseconds"),
        ("id,audio,t1,t2,text\nu,a.wav,0,1,ba\nv,a.wav,1,2,ma\n", ":3: .*:2, are each given for the whole of a.wav"),
        ("id,audio,start,end,text\nu,a.wav,0,1,ba\nv,./a.wav,0,1,ma\n", ":3: the same stretch .* at .*:2"),
        ('audio\ttext\na.wav\t"ba\nko\nma"\n', ":2: a cell has a line break"),
    ],
)
def test_faults_in_a_table_name_their_line(folder, table, message):
    with pytest.raises(InputError, match=message):
        Corpus.read(write(folder, {"utterances.csv": table}))


def test_splits(folder):
    write(folder, {"utterances.tsv": TABLE, "splits/dev.txt": "u 2\r\n\r\n", "splits/bad.txt": "u1\nu3\n"})
    for corpus in (Corpus.read(folder, split="dev"), Corpus.read(folder / "splits/dev.txt")):
        assert ([u.id for u in corpus], corpus.language, corpus.folder) == (["u 2"], "wolof", folder)
    with pytest.raises(InputError, match="Choose from bad, dev"):
        Corpus.read(folder, split="test")
    with pytest.raises(InputError, match=r"bad\.txt:2: .*'u3'"):
        Corpus.read(folder, split="bad")


def test_kaldi_data_directory(folder):
    files = {"wav.scp": "b audio/b.wav\na\taudio/a.wav\n", "text": "a ba  ma\n", "utt2spk": "a al\n"}
    corpus = Corpus.read(write(folder / "data/train", files), language="wo")
    assert summary(corpus) == [("a", "al", 1, ("ba", "ma")), ("b", "b", 2, None)]
    assert corpus.language == "wo"


def test_kaldi_segments(folder, caplog):
    write(folder, {"wav.scp": "b audio/b.wav\n", "segments": "x b 0 0.5\ny b 0.5 -1\n", "text": "x\ny ma\nz ba\n"})
    assert summary(Corpus.read(folder)) == [("x", "b", 0.5, ()), ("y", "b", 1.5, ("ma",))]
    assert "text:3: left out 'z'" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav.scp": "a\n"}, "wav.scp:1: the line names no audio"),
        ({"text": "a ba\na ma\n"}, "text:2: the id 'a' is also at"),
        ({"text": "z ba\n"}, "text:1: no id here"),
        ({"wav.scp": "a audio/a.wav\nb audio/a.wav\n", "text": "a ba\nb ma\n"}, "text:2: .* the whole of a.wav"),
        ({"reco2file_and_channel": "a call\n"}, "reco2file_and_channel:1: the line is not a file and a channel"),
        ({"segments": ""}, "holds no utterances"),
        ({"segments": "x a 0\n"}, "segments:1: the line is not a segment"),
        ({"segments": "x z 0 1\n"}, "segments:1: the recording 'z'"),
    ],
)
def test_faults_in_kaldi_data_name_their_line(folder, files, message):
    with pytest.raises(InputError, match=message):
        Corpus.read(write(folder, {"wav.scp": "a audio/a.wav\n"} | files))


def test_a_pipe_runs_only_when_allowed(folder, monkeypatch):
    monkeypatch.chdir(write(folder, {"wav.scp": "a touch ran; cat audio/a.wav |\nb exit 3 |\n"}))
    with pytest.raises(InputError, match=r"wav\.scp:1: .*`allow_commands`"):
        Corpus.read(folder)
    assert not (folder / "ran").exists()
    works, fails = (utterance.audio for utterance in Corpus.read(folder, allow_commands=True))
    assert works.read(8000).tolist() == [0.25] * 8000
    before = works.fingerprint()
    write_audio(folder / "audio/a.wav", 0.5)
    assert (works.seconds, works.fingerprint() == before) == (0.5, False)
    with pytest.raises(InputError, match="exit status 3"):
        fails.read(8000)


def test_folder_of_audio(tmp_path):
    for name in ("day1/ZOOM 1.WAV", "day2/ZOOM 1.WAV", "v1.2.flac"):
        write_audio(tmp_path / name)
    write(tmp_path, {"day1/ZOOM 1.txt": "ba\nma\n", "day2/ZOOM 1.lab": "", "day1/._ZOOM 1.WAV": "x"})
    (tmp_path / "day1/loop").symlink_to(tmp_path)
    assert summary(Corpus.read(tmp_path)) == [
        ("day1/ZOOM 1", "day1", 0.1, ("ba", "ma")),
        ("day2/ZOOM 1", "day2", 0.1, ()),
        ("v1.2", "v1.2", 0.1, None),
    ]
    assert summary(Corpus.read(tmp_path / "day1/ZOOM 1.WAV")) == [("ZOOM 1", "ZOOM 1", 0.1, ("ba", "ma"))]


def test_one_name_with_two_extensions_is_a_duplicate(folder):
    write_audio(folder / "audio/a.flac")
    with pytest.raises(InputError, match="'audio/a' is also at"):
        Corpus.read(folder)


@pytest.mark.parametrize("name", ["absent", "empty", "notes.pdf"])
def test_what_is_not_a_corpus_is_refused(tmp_path, name):
    (write(tmp_path, {"notes.pdf": "x"}) / "empty").mkdir()
    with pytest.raises(InputError, match=name):
        Corpus.read(tmp_path / name)


def test_subset_and_normalized(folder):
    corpus = Corpus.read(write(folder, {"utterances.tsv": TABLE}))
    assert corpus.normalized({"é", "BA"}).sentences == [("é", "BA"), ("ma",)]
    assert corpus.subset(["u1"]).sentences == [("ma",)]
    with pytest.raises(InputError, match="'u3'"):
        corpus.subset(["u3"])


def test_readable_leaves_out_bad_audio_unless_it_is_most(folder, caplog):
    write(folder, {"audio/c.wav": "", "audio/d.m4a": "not a format of libsndfile"})
    assert [u.id for u in Corpus.read(folder).readable()] == ["audio/a", "audio/b"]
    assert "'audio/c'" in caplog.text
    assert "Convert it" in caplog.text
    with pytest.raises(InputError, match="3 of 5 utterances"):
        Corpus.read(write(folder, {"audio/e.wav": ""})).readable()


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("tmin,tmax", "61.2,62.4"),
        ("onset,offset", "61.2,62.4"),
        ("offset,duration", "61.2,1.2"),
        ("Start (s),Duration (ms)", "61.2,1200"),
        ("startTime,endTime,offset", "1:01.2,1:02.4,7"),
        ("start_ms,end_ms", "61200,62400"),
        ("Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms", "00:01:01.200,00:01:02.400"),
        ("Begin Time - msec,Duration - msec", "61200,1200"),
        ("Begin Time - PAL,End Time - PAL", "00:01:01:05,00:01:02:10"),
        ("Begin Time - PAL-50,End Time - PAL-50", "00:01:01:10,00:01:02:20"),
        ("Anfangszeit - msec,Endzeit - msec,Dauer - msec", "61200,62400,1200"),
    ],
)
def test_forms_of_time_columns(folder, said, headings, cells):
    write(folder, {"utterances.csv": f"id,audio,{headings},text\nu,audio/b.wav,{cells},ba\n"})
    assert said(corpus := Corpus.read(folder)) == [("audio/b", 61.2, 62.4, "ba")]
    assert corpus.utterances[0].id == "u"


def test_ntsc_time_codes_skip_frame_numbers(folder, said):
    """The first minute has 1,800 frames, and ten minutes have 17,982, at 30,000 in 1,001 seconds."""
    write(folder, {"utterances.csv": "audio,Begin Time - NTSC,End Time - NTSC,text\na.wav,00:01:00:02,00:10:00:00,ba"})
    assert said(Corpus.read(folder)) == [("a", 60.06, 599.999, "ba")]


@pytest.mark.parametrize(("heading", "cell"), [("onset", "b"), ("duration", "1"), ("start_date", "2020")])
def test_other_columns_are_no_times(folder, heading, cell):
    write(folder, {"utterances.csv": f"audio,{heading},text\naudio/b.wav,{cell},ba\n"})
    assert summary(Corpus.read(folder)) == [("audio/b", "audio/b", 2, ("ba",))]


def test_a_tab_in_a_quoted_cell_cuts_no_text_short(folder):
    write(folder, {"utterances.tsv": 'audio\ttext\tnotes\naudio/a.wav\t"ba\tma"\t\n'})
    assert Corpus.read(folder).sentences == [("ba", "ma")]


def test_a_second_table_may_be_the_newer_one(folder):
    with pytest.raises(InputError, match=r"both utterances\.tsv and Utterances\.CSV"):
        Corpus.read(write(folder, {"utterances.tsv": TABLE, "Utterances.CSV": TABLE}))


DECOMPOSED = unicodedata.normalize("NFD", "été")


@pytest.mark.parametrize(
    ("recording", "transcript"),
    [
        ("Take5.wav", "take5.txt"),
        ("take5.WAV", "TAKE5.Txt"),
        (f"{DECOMPOSED}.wav", "ÉTÉ.lab"),
        ("été.wav", f"{DECOMPOSED}.WAV.txt"),
        ("a.wav", "a.txt.txt"),
    ],
)
def test_names_pair_in_any_case_and_composition(tmp_path, recording, transcript):
    write_audio(write(tmp_path, {transcript: "ba"}) / recording)
    assert Corpus.read(tmp_path).sentences == Corpus.read(tmp_path / recording).sentences == [("ba",)]


def test_case_tells_recordings_apart_where_it_has_to(tmp_path):
    for name in "Ba.wav", "ba.wav":
        write_audio(tmp_path / name)
    write(tmp_path, {"ba.txt": "ba"})
    assert {each.id: each.words for each in Corpus.read(tmp_path)} == {"Ba": None, "ba": ("ba",)}
    write_audio(write(tmp_path, {"Ma.txt": "ma", "MA.txt": "mo"}) / "ma.wav")
    with pytest.raises(InputError, match=r"may be MA\.txt or Ma\.txt"):
        Corpus.read(tmp_path)


@pytest.mark.parametrize("files", [{"utterances.csv": "audio\nÉté\\a.wav\n"}, {"wav.scp": "a Été/a.wav\n"}])
def test_listed_paths_match_in_any_case_and_composition(tmp_path, files):
    write_audio(tmp_path / DECOMPOSED / "A.WAV")
    assert Corpus.read(write(tmp_path, files)).utterances[0].audio.path == tmp_path / DECOMPOSED / "A.WAV"


def test_the_current_folder_does_not_lend_its_audio_to_another_corpus(folder, tmp_path, monkeypatch):
    write_audio(write(tmp_path / "dev", {"wav.scp": "a audio/a.wav\n"}) / "audio/a.wav")
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match=r"wav\.scp:1: 'audio/a\.wav' may be .*wolof.* or .*dev"):
        Corpus.read(tmp_path / "dev")


TOOLBOX = "\\id story\n\\trs ba ma\n\\ft the dog\n"
CHAT = "@Begin\n*AWA:\tba ma .\n%eng:\tthe dog\n@End\n"
FLEX = '<document><interlinear-text><item type="txt">ba ma</item></interlinear-text></document>'


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.txt", TOOLBOX, "Toolbox"),
        ("a.txt", "\\tx ba ma", "Toolbox"),
        ("a.tbt", TOOLBOX, "Toolbox"),
        ("a.cha", CHAT, "CHAT"),
        ("a.txt", CHAT, "CHAT"),
        ("a.flextext", FLEX, "FLExText"),
        ("a.txt", FLEX, "FLExText"),
    ],
)
def test_interlinear_text_is_refused_by_name(tmp_path, name, text, kind):
    write_audio(write(tmp_path, {name: text}) / "a.wav")
    for path in tmp_path, tmp_path / name, tmp_path / "a.wav":
        with pytest.raises(InputError, match=f"{name}: this is a {kind} file.* In ELAN"):
            Corpus.read(path)
    assert summary(Corpus.read(tmp_path, annotations=False)) == [("a", "a", 0.1, None)]


def test_interlinear_text_yields_to_the_eaf_that_was_made_from_it(tmp_path, sound, eaf):
    sound(write(tmp_path, {"a.txt": TOOLBOX, "a.cha": CHAT}) / "a.wav")
    assert Corpus.read(eaf(tmp_path / "a.eaf", {"tx": [(1, 2, "ba")]}).parent).sentences == [("ba",)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("1\n00:00:00,000 --> 00:00:01,000\nba\n", "subtitles"),
        ("0 3500000 ba\n3500000 7000000 ma\n", "labels with times"),
        ("tx\t\t00:00:01:00\t00:00:02:00\tba\n", "a table with times"),
        ("{\\rtf1\\ansi ba}", "rich text"),
    ],
)
def test_other_markup_is_no_transcript(tmp_path, text, kind):
    write_audio(write(tmp_path, {"a.txt": text}) / "a.wav")
    with pytest.raises(InputError, match=f"a.txt: this is {kind}"):
        Corpus.read(tmp_path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 46797 ba ma", "ba ma"),
        *((text, text) for text in ("10 000 ba", "1 2 3\n4 5 6", "1, 2, go", "ready, start, go", "\\ng a", "*ba: ma")),
    ],
)
def test_plain_transcripts_that_look_like_markup(tmp_path, text, words):
    write_audio(write(tmp_path, {"a.txt": text}) / "a.wav")
    assert Corpus.read(tmp_path).sentences == [tuple(words.split())]
