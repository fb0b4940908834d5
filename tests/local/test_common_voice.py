import pytest

from local.common_voice import prepare
from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError

CLIPS = [
    ("train", "ana", '"Hola, sol!'),
    ("train", "ana", "Son 3"),
    ("train", "ana", "damaged"),
    ("dev", "ben", "La luna."),
    ("test", "cai", "¿El mar?"),
    ("validated", "dan", "Hola sol"),
    ("validated", "dan", "El mar"),
    ("validated", "cai", "Sol"),
]


@pytest.fixture
def release(tmp_path, record):
    folder = tmp_path / "es"
    for number, (_, _, sentence) in enumerate(CLIPS):
        record(folder / f"clips/{number}.mp3")
        if sentence == "damaged":
            (folder / f"clips/{number}.mp3").write_bytes(b"")
    for table in "train", "dev", "test", "validated":
        lines = [
            f"{speaker}\t{number}.mp3\tid\t{sentence}\t2\n"
            for number, (part, speaker, sentence) in enumerate(CLIPS)
            if table in (part, "validated")
        ]
        header = "client_id\tpath\tsentence_id\tsentence\tup_votes\n"
        (folder / f"{table}.tsv").write_text(header + "".join(lines), encoding="utf-8")
    return folder


def texts(corpus, split):
    return {each.id: " ".join(each.words) for each in Corpus.read(corpus, split=split)}


def test_training_takes_validated_clips_unless_they_leak(release, tmp_path, mock_espeak):
    prepare(release, tmp_path / "out")
    assert texts(tmp_path / "out", "train") == {"ana-0": "hola sol", "dan-5": "hola sol"}
    assert texts(tmp_path / "out", "dev") == {"ben-3": "la luna"}
    assert texts(tmp_path / "out", "test") == {"cai-4": "el mar"}
    assert Corpus.read(tmp_path / "out").seconds == pytest.approx(4, abs=0.1)


def test_a_given_lexicon_keeps_its_variants(release, tmp_path):
    lexicon = "el\te l\nhola\to l a\nla\tl a\nluna\tl u n a\nmar\tm a r\nsol\ts o l\nsol\ts ɔ l\n"
    (tmp_path / "given.txt").write_text(lexicon, encoding="utf-8")
    prepare(release, tmp_path / "out", lexicon=tmp_path / "given.txt")
    assert (tmp_path / "out/lexicon.txt").read_text(encoding="utf-8") == lexicon


def test_a_table_without_the_columns_is_named(release, tmp_path):
    (release / "dev.tsv").write_text("")
    with pytest.raises(InputError, match=r"dev\.tsv:1: the columns"):
        prepare(release, tmp_path / "out")
