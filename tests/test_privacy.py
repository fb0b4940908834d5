"""What xlkaldi makes to be shared names none of the user's speakers, recordings or folders."""

import gzip
import io
import shutil
import zipfile
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import xlkaldi as xk
from tests.features.tiny_whisper import write_whisper
from xlkaldi.cli.main import app
from xlkaldi.runtime.errors import SetupError

SECRET = "hushhush"


def unpacked(content):
    yield content
    if content.startswith(b"\x1f\x8b"):
        yield gzip.decompress(content)
    elif content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from map(archive.read, archive.namelist())


def leaks(folder, *secrets):
    """The files that have a secret in their name or in any byte. numpy stores text as UTF-32."""
    wanted = [str(each).lower().encode(code) for each in secrets for code in ("utf-8", "utf-16-le", "utf-32-le")]
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert files
    parts = {name: b"".join([name.encode(), *unpacked(content)]).lower() for name, content in files.items()}
    return sorted(name for name, content in parts.items() if any(each in content for each in wanted))


@pytest.fixture(scope="module")
def home(toy, tmp_path_factory):
    """Every name in it has the secret, but for the folder `lang`: a source records its languages' names."""
    home = tmp_path_factory.mktemp(SECRET)
    (home / "lang").mkdir()
    rows = ["id\tspeaker\taudio\ttext"]
    for number, each in enumerate(toy.corpus("train")):
        shutil.copy(each.audio.path, home / f"lang/{SECRET}{number}.wav")
        words = toy.corpus("dev").sentences[0] * 2 if number == 3 else each.words  # a suspect, which has to be named
        rows.append(f"{SECRET}-{number}\t{SECRET}-{each.speaker}\t{SECRET}{number}.wav\t{' '.join(words)}")
    (home / "lang/utterances.tsv").write_text("\n".join(rows), "utf-8")
    for name in (f"{SECRET}.lexicon", "lang/lexicon.txt"):
        toy.lexicon.write(home / name)
    (home / f"{SECRET}.txt").write_text("\n".join(map(" ".join, toy.corpus("test").sentences)), "utf-8")
    xk.lm.train(toy.corpus("dev").sentences, vocabulary=toy.lexicon).write(home / f"{SECRET}.arpa.gz")
    shutil.copytree(home / "lang", home / f"{SECRET}-corpus")
    write_whisper(home / f"{SECRET}-encoder")
    return home


def run(home, command):
    words = [word.replace("@", f"{home}/").replace("*", SECRET) for word in command.split()]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0


def test_the_search_finds_a_packed_secret(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(SECRET.upper().encode() * 9))
    with zipfile.ZipFile(tmp_path / "b.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("c", SECRET.encode("utf-32-le") * 9)
    (tmp_path / "d").write_text("plain")
    assert leaks(tmp_path, SECRET) == ["a.gz", "b.npz"]


def test_no_byte_of_a_stored_folder_has_a_name_or_a_path(home, toy):
    word = next(iter(toy.lexicon))
    commands = {
        "source": "source build @lang --features @*-encoder --no-frames",
        "ported": "port @*-corpus --source @*-source --lexicon @*.lexicon --text @*.txt --lm @*.arpa.gz",
        "adapted": "adapt @*-ported @*-corpus --speaker *-target-s00 --method map",
        "phrases": f"graph @*-ported --phrases @*.txt --slot {word}=@*.txt --lexicon @*.lexicon --write-lang @*-kaldi",
        "grammar": "graph @*-ported --lang @*-kaldi",
        "g2p": "g2p train @*.lexicon",
    }
    for name, command in commands.items():
        run(home, f"{command} --out @*-{name}")
    assert not {name: found for name in commands if (found := leaks(home / f"{SECRET}-{name}", SECRET, home.parent))}


def test_public_text_and_words_replace_the_private_ones(toy, tmp_path):
    private, *public = sorted(toy.lexicon)
    respelt = {private: SECRET}
    speech = [
        replace(each, words=tuple(respelt.get(word, word) for word in each.words)) for each in toy.corpus("train")
    ]
    lexicon = xk.Lexicon({respelt.get(word, word): variants for word, variants in toy.lexicon.items()})
    xk.train(xk.Corpus(speech, "toy", toy.folder), lexicon, dev=toy.corpus("dev"), features="mfcc").save(
        tmp_path / "own"
    )
    assert {"lexicon.txt", "words.txt", "lm.arpa.gz"} <= set(leaks(tmp_path / "own", SECRET))
    lexicon.restricted_to(public).write(tmp_path / "public.txt")
    xk.lm.train([public]).write(tmp_path / "public.arpa")
    run(tmp_path, "graph @own --lm @public.arpa --lexicon @public.txt --out @own")
    assert not leaks(tmp_path / "own", SECRET)


def test_a_source_with_frames_names_nobody(home):
    run(home, "source build @lang --features mfcc --out @*-frames")
    assert not leaks(home / f"{SECRET}-frames", SECRET, home.parent)


def test_another_machine_is_told_once_where_the_encoder_is(home, toy, tmp_path, request):
    encoder = home / f"{SECRET}-encoder"
    xk.train(toy.corpus("test"), toy.lexicon, dev=toy.corpus("dev"), features=encoder).save(tmp_path)
    assert not leaks(tmp_path, SECRET, home.parent)
    assert xk.Recognizer.load(tmp_path).acoustic_model.space.front_end.name == str(encoder)
    request.getfixturevalue("empty_cache")
    with pytest.raises(SetupError, match=r"not known here.*`encoder`"):
        xk.Recognizer.load(tmp_path)
    xk.Recognizer.load(tmp_path, encoder)
    assert xk.Recognizer.load(tmp_path).acoustic_model.space.front_end.name == str(encoder)
