import gzip

import pytest

from local.prompts import LANGUAGES, prepare, spoken_sentences
from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import InputError


@pytest.mark.parametrize(
    ("code", "transcript", "sentences"),
    [
        ("en", "Press 1. Or 2, to re-record...", ["press one", "or two to re record"]),
        ("en", "dollar [$]", ["dollar"]),
        ("fr", "“C’est l'heure”", ["c'est l'heure"]),
        ("es", "Número 7", ["numero siete"]),
        ("ru", "Нажмите 5!", ["нажмите пять"]),
        ("en", "[a tone]", []),
        ("it", "Il [suo] messaggio", []),
        ("en", "Dial 500", []),
        ("en", "A 2.8 modem", []),
        ("en", "press # to exit", []),
        ("en", "a PBX", []),
        ("en", "A.M.", []),
    ],
)
def test_a_transcript_is_kept_only_if_it_shows_what_was_said(code, transcript, sentences):
    assert spoken_sentences(transcript, LANGUAGES[code]) == sentences


def test_unusable_prompts_are_left_out(tmp_path, mock_espeak, record):
    listing = tmp_path / "usr/share/doc/asterisk-core-sounds-es/core-sounds-es.txt.gz"
    listing.parent.mkdir(parents=True)
    text = "; Sounds\n\ndigits/1: Uno.\nbeep: un tono\nlong: largo\nlost: no\nloan: web\ntwice: cero\ntwice: diez\n"
    listing.write_bytes(gzip.compress(text.encode("utf-8-sig")))
    for name, seconds in {"digits/1": 1, "beep": 1, "long": 31, "loan": 1, "twice": 1}.items():
        record(tmp_path / f"usr/share/asterisk/sounds/es_MX_f_Allison/{name}.wav", seconds)
    prepare(tmp_path, "es", tmp_path / "es")
    corpus = Corpus.read(tmp_path / "es")
    assert [(each.id, each.speaker, each.words) for each in corpus] == [("es-digits-1", "es-allison", ("uno",))]
    assert (tmp_path / "es/lexicon.txt").read_text() == "uno\tu n o\n"


def test_missing_packages_are_named(tmp_path):
    with pytest.raises(InputError, match=r"core-sounds-es\.txt\.gz"):
        prepare(tmp_path, "es", tmp_path / "es")
