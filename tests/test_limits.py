"""The limits of docs/limits.md that readers enforce, and the right answers for input that once broke them."""

import gzip
import os
import stat
import struct
import zipfile
from pathlib import Path
from random import Random

import pytest

import xlkaldi as xk
from tests.mutations import ENTITY_BOMB
from tests.valid_samples import TEXTS, write_samples
from xlkaldi.corpus.tiers import MOST_OVERLAP, Annotation, overlapped
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.lexicon.word_lists import read_words
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.exp_folder import AliFolder
from xlkaldi.recipe.lang_folder import read_lang
from xlkaldi.scoring.files import read_scored
from xlkaldi.spelling.rules import Rules
from xlkaldi.text import Normalizer, read_lines
from xlkaldi.text.files import Limits
from xlkaldi.transfer.phone_map import read_table


def nested_lift(depth):
    spans = depth - 5
    return TEXTS["words.lift"].replace("ba<", f"{'<span>' * spans}ba{'</span>' * spans}<", 1)


def arpa_of_order(order):
    counts = "".join(f"ngram {n}=0\n" for n in range(2, order + 1))
    sections = "".join(f"\\{n}-grams:\n" for n in range(2, order + 1))
    return f"\\data\\\nngram 1=3\n{counts}\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.3 a\n{sections}\\end\\\n"


@pytest.mark.parametrize(
    ("name", "content", "read", "limit", "message"),
    [
        ("a", lambda n: f"a\n{'b' * n}\n", read_lines, 10**7, "a:2: this line is longer"),
        ("a", lambda n: "a" + "\u0301" * n, read_lines, 1000, "a:1: .* accents or symbols in a row"),
        ("a", lambda n: f"{'b' * (n - 2)}\tb", xk.Lexicon.read, 10_000, "a:1: this line is longer"),
        ("a", lambda n: f"b\t{'b' * n}", xk.Lexicon.read, 1000, "a:1: the pronunciation is longer"),
        ("a", lambda n: f"phone\tmaps_to\n{'b' * (n - 2)}\tb", read_table, 10_000, "a:2: this line is longer"),
        ("a", lambda n: f"{'b' * n}\tb", Rules.read, 200, "a:1: a cell is longer"),
        ("a", lambda n: "".join(f"b{k}\tb\n" for k in range(n)), Rules.read, 5000, "a:5001: there are over 5000 rules"),
        ("a", arpa_of_order, xk.LanguageModel.read, 20, "a:22: the order is over"),
        ("a", lambda n: f"u {'b' * n}", lambda path: read_scored(path, [path]), 250_000, "a:1: this transcript is"),
        ("a.lift", nested_lift, read_words, 100, "a.lift:1: elements are nested"),
    ],
)
def test_each_side_of_a_limit(tmp_path, name, content, read, limit, message):
    (path := tmp_path / name).write_text(content(limit), "utf-8")
    assert read(path)
    path.write_text(content(limit + 1), "utf-8")
    with pytest.raises(xk.XlkaldiError, match=message):
        read(path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_counts_as_it_is_unpacked(tmp_path, pack):
    (path := tmp_path / "a").write_bytes(pack(b"a\n" * 500))
    assert read_lines(path, limits=Limits(1000)) == ["a"] * 500
    with pytest.raises(xk.XlkaldiError, match="a: its content is larger"):
        read_lines(path, limits=Limits(999))


@pytest.mark.parametrize(
    ("name", "unit", "message"), [("a.tsv", b"\n", "more lines"), ("a.tsv", b"\r", "more"), ("a.eaf", b"a", "200 MB")]
)
def test_gzip_bombs(tmp_path, name, unit, message):
    (tmp_path / name).write_bytes(gzip.compress(unit * 10**6) * 5000)
    with pytest.raises(xk.XlkaldiError, match=f"{name}: .*{message}"):
        xk.Corpus.read(tmp_path / name)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_is_read_once(pack):
    source, sink = os.pipe()
    os.write(sink, pack(b"a\nb\n"))
    os.close(sink)
    assert read_lines(f"/dev/fd/{source}") == ["a", "b"]
    os.close(source)


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "a.lift").write_text(f"{ENTITY_BOMB}<lift>&bomb;</lift>")
    with pytest.raises(xk.XlkaldiError, match="entities of its own"):
        read_words(tmp_path / "a.lift")


def test_long_tokens():
    symbols = "".join(f"a{chr(code)}" for code in (*range(0x1F400, 0x1F650), *range(0x2800, 0x2900)))
    assert Normalizer().words([symbols]) == ("a",) * (len(symbols) // 2)
    assert Normalizer().words(["?" * 10**6 + "a", "(" * 10**6 + "b"]) == ("a", "b")


def test_a_long_phrase_has_a_state_for_each_word():
    assert Grammar.one_of(["a " * 5000]).main.to_fst().num_states() == 5001


def test_a_phrase_cannot_have_a_mark_of_kaldi():
    with pytest.raises(xk.XlkaldiError, match="Kaldi reserves '#1'"):
        Grammar.of(["number #1"])


def test_overlaps_against_counting_each_second():
    def covered(one, others):
        rivals = [each for each in others if each is not one and len({one.channel, each.channel} - {None}) < 2]
        return sum(any(each.start <= at < each.end for each in rivals) for at in range(one.start, one.end))

    random = Random(0)
    for _ in range(300):
        spans = [sorted(random.sample(range(40), 2)) for _ in range(random.randint(1, 6))]
        said = [Annotation(*span, "", str(n), "", random.choice([None, 0, 1])) for n, span in enumerate(spans)]
        assert overlapped(said) == {one for one in said if covered(one, said) / (one.end - one.start) > MOST_OVERLAP}
    at_once = [Annotation(0, 1, "", str(n)) for n in range(20_000)]
    assert overlapped(at_once) == set(at_once)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    write_samples(root := tmp_path_factory.mktemp("samples"))
    return root


@pytest.fixture
def change(samples, monkeypatch):
    """Alters a sample for one test."""
    monkeypatch.chdir(samples)
    originals = {}

    def alter(name, how):
        originals[name] = Path(name).read_bytes() if Path(name).exists() else b""
        Path(name).write_bytes(how(originals[name]))

    yield alter
    for name, content in originals.items():
        Path(name).write_bytes(content)


def swap(old, new):
    return lambda content: content.replace(old, new, 1)


def size_at(at, size):
    return lambda content: content[:at] + struct.pack("<i", size) + content[at + 4 :]


READERS = {
    "lhotse": lambda: xk.Corpus.read("lhotse"),
    "lang": lambda: xk.read_lexicon_and_grammar("lang"),
    "data": lambda: DataFolder.read(Path("data"), False),
    "ali": lambda: AliFolder.read(Path("ali"), read_lang(Path("lang")).inventory),
}
HUGE_VECTOR = gzip.compress(b"u \0B\4" + struct.pack("<i", 2**31 - 1))


@pytest.mark.parametrize(
    ("name", "how", "message"),
    [
        ("lhotse/supervisions.jsonl", swap(b"ba", rb"\ud800"), "supervisions.jsonl:1: this is not a Lhotse"),
        ("lhotse/supervisions.jsonl", swap(b"ba", rb"\u0000"), "supervisions.jsonl:1: .*NUL"),
        ("lang/topo", swap(b"<ForPhones> 1", b"<ForPhones> -1"), "topo: .* negative or too large"),
        ("lang/topo", swap(b"<ForPhones> 1", b"<ForPhones> 2000000000"), "topo: .* negative or too large"),
        ("lang/oov.int", lambda _: b"9" * 5000, "oov.int: this is not a list of ids"),
        ("lang/G.fst", size_at(54, 2**24), "G.fst: this is not a whole FST"),
        ("data/cmvn.ark", size_at(13, -1), "cmvn.scp: .* cut short or damaged"),
        ("data/feats.scp", swap(b":2", b":" + b"9" * 19), "feats.scp: u is in .* missing"),
        ("data/feats.scp", swap(b"feats", b"x" * 300), "feats.scp: u is in .* missing"),
        ("ali/num_jobs", lambda _: b"9" * 5000, "num_jobs: this is not a number"),
        ("ali/ali.1.gz", lambda _: gzip.compress(b"\xa1 2 1\n"), "ali.1.gz: this file is cut short or damaged"),
        ("ali/ali.1.gz", lambda _: HUGE_VECTOR, "ali.1.gz: this file is cut short"),
    ],
)
def test_what_would_crash_is_refused(change, name, how, message):
    change(name, how)
    with pytest.raises(xk.XlkaldiError, match=message):
        READERS[name.partition("/")[0]]()


def packed(path, samples, folder="mfa", others=(), method=zipfile.ZIP_DEFLATED):
    members = {f"{folder}/{each.name}": each.read_bytes() for each in (samples / "mfa").iterdir()} | dict(others)
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize("folder", ["../../outside", "{}/outside", "link"])
def test_an_archive_writes_nothing_outside_the_source(samples, tmp_path, monkeypatch, folder):
    (outside := tmp_path / "outside").mkdir()
    (outside / "tree").write_text("mine")
    (work := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(work)
    archive = packed(work / "m.zip", samples, folder.format(tmp_path), {link("link"): str(outside)})
    before = set(tmp_path.rglob("*"))
    assert set(xk.import_source(archive, "out").spoken_seconds) == {"a"}
    assert all(path.is_relative_to(work / "out") and not path.is_symlink() for path in {*tmp_path.rglob("*")} - before)
    assert (outside / "tree").read_text() == "mine"


def test_a_link_in_an_archive_is_not_followed(samples, tmp_path):
    (counts := tmp_path / "counts").write_text(f"[{' 50' * 16} ]")
    others = {"mfa/phone_pdf.counts": "{}", link("mfa/final.occs"): str(counts)}
    with pytest.raises(xk.XlkaldiError, match=r"final\.occs: this file is damaged"):
        xk.import_source(packed(tmp_path / "m.zip", samples, others=others), tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"others": {"mfa/meta.json": "{}".ljust(20_000_001)}}, "meta.json: .* limit of 20 MB"),
        ({"method": zipfile.ZIP_BZIP2}, "meta.json: this is packed with bzip2"),
    ],
)
def test_zip_bombs(samples, tmp_path, options, message):
    with pytest.raises(xk.XlkaldiError, match=message):
        xk.import_source(packed(tmp_path / "m.zip", samples, **options), tmp_path / "out")
