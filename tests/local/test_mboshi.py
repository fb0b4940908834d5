import pytest

from local.mboshi import prepare, pronounce
from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError


@pytest.mark.parametrize(
    ("word", "toneless", "with_tones"),
    [
        ("nyώbhε", "ɲ ɔ β ɛ", "ɲ ɔ́ β ɛ"),
        ("yángatsi", "j a ŋ ɡ a ts i", "j á ŋ ɡ a ts i"),
        ("mvúghaa", "m bv u ɣ a a", "m bv ú ɣ a a"),
    ],
)
def test_spelling_gives_phones(word, toneless, with_tones):
    assert (pronounce(word), pronounce(word, tones=True)) == (toneless, with_tones)


def test_the_published_dev_set_becomes_test(tmp_path, record):
    texts = {f"train/ana_{n}": "wa " * n + "obia" for n in range(50)} | {"dev/ben_1": "poo yá"}
    for name, text in texts.items():
        record(tmp_path / f"full_corpus_newsplit/{name}.wav")
        (tmp_path / f"full_corpus_newsplit/{name}.mb.cleaned").write_text(f"{text}\n", encoding="utf-8")
    prepare(tmp_path, tmp_path / "out")
    train, dev, test = (Corpus.read(tmp_path / "out", split=name) for name in ("train", "dev", "test"))
    assert (len(train), len(dev)) == (45, 5)
    assert [(each.speaker, each.words) for each in test] == [("ben", ("poo", "yá"))]


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="Give a clone"):
        prepare(tmp_path, tmp_path / "out")
