import gzip
import json

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.garbage import is_garbage

RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0, 1], "source": "audio/r.wav"}], "duration": 10}
SUPERVISION = {"id": "u", "recording_id": "r", "start": 3, "duration": 1.5, "channel": 1, "text": "ba", "speaker": "A"}
CUT = {"id": "c", "start": 2, "duration": 5, "recording": RECORDING, "supervisions": [SUPERVISION | {"start": 1}]}


def write_manifests(folder, files):
    folder.mkdir()
    for name, records in files.items():
        text = json.dumps(records, indent=1) if name.endswith(".json") else "\n".join(map(json.dumps, records))
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


def test_common_voice(tmp_path, sound, said):
    header, rows = "client_id\tpath\tsentence\tup_votes\n", ['ana\t1.mp3\t"Ba, ma\t2\n', 'bo\t2.mp3\tko"\t2\n']
    for number in 1, 2, 3:
        sound(tmp_path / f"clips/{number}.mp3", 1)
    (tmp_path / "validated.tsv").write_text(header + "".join(rows))
    (tmp_path / "dev.tsv").write_text(("Dev\n" + header.title() + rows[1]).replace("\t", ";").replace('"', ""))
    assert said(Corpus.read(tmp_path).readable()) == [("ana", 0, None, '"Ba, ma'), ("bo", 0, None, 'ko"')]
    for corpus in Corpus.read(tmp_path, split="dev"), Corpus.read(tmp_path / "dev.tsv"):
        assert [(each.id, each.audio.path) for each in corpus] == [("2", tmp_path / "clips/2.mp3")]


@pytest.mark.parametrize(
    "files",
    [
        {"x_recordings_train.jsonl.gz": [RECORDING], "x_supervisions_train.jsonl.gz": [SUPERVISION]},
        {"recordings.json": [RECORDING], "supervisions.jsonl": [SUPERVISION]},
        {"cuts.jsonl.gz": [CUT]},
        {"cuts.jsonl": [CUT | {"supervisions": [SUPERVISION | {"start": 1, "channel": 1.0}]}]},
    ],
)
def test_lhotse(tmp_path, sound, said, files):
    sound(tmp_path / "audio/r.wav", channels=2)
    folder = write_manifests(tmp_path / "manifests", files)
    for path in folder, *folder.iterdir():
        corpus = Corpus.read(path)
        assert said(corpus) == [("A", 3, 4.5, "ba")]
        assert corpus.utterances[0].audio.read(8000)[0] == pytest.approx(0.53, abs=1e-3)


def with_source(kind):
    return CUT | {"recording": RECORDING | {"sources": [{"type": kind, "channels": [1], "source": "true"}]}}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cuts.jsonl": [CUT, with_source("command")]}, ":2: .*`allow_commands`"),
        ({"cuts.jsonl": [with_source("memory")]}, "not a file"),
        ({"cuts.jsonl": [CUT | {"recording": RECORDING | {"transforms": [{"name": "Speed"}]}}]}, "transformed"),
        ({"cuts.jsonl": [{"id": "mixed", "tracks": []}]}, "cut of one recording"),
        ({"cuts.jsonl": [CUT | {"start": "soon"}]}, "not a Lhotse manifest"),
        ({"cuts.jsonl": [3]}, "not a Lhotse manifest"),
        ({"supervisions.jsonl": [SUPERVISION]}, "recordings of these supervisions are missing"),
        ({"cuts_dev.jsonl": [CUT], "cuts_test.jsonl": [CUT]}, "cuts_dev.jsonl, cuts_test.jsonl"),
    ],
)
def test_faults_in_manifests_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        Corpus.read(write_manifests(tmp_path / "manifests", files))


def test_a_transcript_in_json_is_no_manifest(tmp_path, sound):
    sound(tmp_path / "power_cuts.wav", 1)
    (tmp_path / "power_cuts.json").write_text("{}")
    assert [each.id for each in Corpus.read(tmp_path)] == ["power_cuts"]


def test_spontaneous_speech(tmp_path, sound, said):
    rows = [
        ("client_id", "audio_id", "audio_file", "duration_ms", "prompt", "transcription", "votes", "split"),
        ("speaker-number-1", "1", "1.mp3", "1000", "Why?", "[disfluency] ba[noise] [silence] [unclear]", "1", "train"),
        ("speaker-number-2", "2", "2.mp3", "1000", "How?", '"ma <Disfluency> [risa fuerte]', "1", "dev"),
        ("speaker-number-2", "3", "3.mp3", "1000", "Who?", "", "0", ""),
    ]
    for number in 1, 2, 3:
        sound(tmp_path / f"audios/{number}.mp3", 1)
    table = tmp_path / "ss-corpus-wo.tsv"
    table.write_text("".join("\t".join(row) + "\n" for row in rows))
    (tmp_path / "ss-corpus-wo.qa-summary.json").write_text("{}")
    for path in tmp_path, table:
        assert said(Corpus.read(path).readable()) == [
            ("speaker-number-1", 0, None, "<unk> ba [noise] [unclear]"),
            ("speaker-number-2", 0, None, '"ma <unk> [noise]'),
            ("speaker-number-2", 0, None, None),
        ]
    words = [word for sentence in Corpus.read(tmp_path).normalized(()).sentences for word in sentence]
    assert [word for word in words if not is_garbage(word)] == ["ba", "ma"]
    for corpus in Corpus.read(tmp_path, split="dev"), Corpus.read(tmp_path / "splits/dev.txt"):
        assert [each.id for each in corpus] == ["2"]
    with pytest.raises(InputError, match="Choose from dev, train"):
        Corpus.read(tmp_path, split="test")
