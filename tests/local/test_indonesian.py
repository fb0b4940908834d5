import pytest

from local import indonesian_speech, indonesian_text
from local.indonesian_affixes import split_affixes
from local.indonesian_oov import oov_rates
from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon

COUNTS = {"tulis": 9, "sapu": 9, "ambil": 9, "hasil": 9, "kamar": 9, "baik": 9, "makan": 9, "mak": 1, "di": 99}


@pytest.mark.parametrize(
    "pieces",
    [
        "men+ tulis +kan",
        "meny+ sapu",
        "meng+ ambil +nya +lah",
        "ke+ ber+ hasil +an +nya",
        "di+ per+ baik +i",
        "kamar +-+ kamar +nya",
        "makan",
        "dian",
        "sepatu",
    ],
)
def test_words_split_around_a_commoner_stem(pieces):
    word = pieces.replace("men+ t", "men").replace("meny+ s", "meny").replace("+", "").replace(" ", "")
    assert " ".join(split_affixes(word, COUNTS)) == pieces


def test_a_word_is_covered_only_when_all_its_pieces_are():
    words = [("a",), ("a", "+b"), ("c", "+b"), ("z", "+b")]
    assert oov_rates(["a", "+b", "c"], words, [1, 2, 3, 9]) == [75, 50, 25, 25]


def test_the_halves_keep_reviews_whole_and_lack_training_text(tmp_path):
    (tmp_path / "news.txt").write_text("Ada 2.\n")
    (tmp_path / "hotels-train.txt").write_text("Bagus\n")
    (tmp_path / "hotels-dev.txt").write_text("Kotor. Bau!\nBagus\n\nMurah\nMurah\nLuas\n")
    indonesian_text.main(tmp_path, tmp_path / "out")
    found = [(tmp_path / "out" / name).read_text() for name in ("train/news.txt", "tune.txt", "report.txt")]
    assert found == ["ada dua\n", "kotor\nbau\nluas\n", "murah\n"]


def test_the_lexicon_owes_nothing_to_the_test_set(tmp_path, mock_espeak, record):
    names = [first + second for first in "bdgklmnpst" for second in "aiu"]
    for name in names:
        record(tmp_path / "speech" / name / "1.wav")
        (tmp_path / "speech" / name / "1.txt").write_text(f"ada {name}")
    (tmp_path / "speech/lexicon.txt").write_text("ada a d ə\n" + "".join(f"{n} {' '.join(n)}\n" for n in names))
    (tmp_path / "text/train").mkdir(parents=True)
    (tmp_path / "text/train/news.txt").write_text("ada kamar ke-2\n")
    indonesian_speech.main(tmp_path / "speech", tmp_path / "text", tmp_path / "out")
    lexicon, test = Lexicon.read(tmp_path / "out/lexicon.txt"), Corpus.read(tmp_path / "out", split="test")
    assert len(test) >= 8
    assert set(lexicon) == {"ada", "kamar", *names} - set(test.speakers)
    assert "ada\ta d ə\n" in (tmp_path / "out/lexicon.txt").read_text()
