import bz2
import gzip
import io
import lzma
import random
import zipfile

import pytest

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

TEXT = "".join(f"é {number}\r\n" for number in range(500))


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", TEXT)
    return content.getvalue()


BINARIES = {
    "docx": zipped(),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "wav": b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0",
    "pdf": b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\nstream\n" + random.Random(0).randbytes(2000),
    "gzipped fst": gzip.compress(b"\xd6\xfd\xb2\x7e\6\0\0\0vector"),
}


@pytest.mark.parametrize("kind", BINARIES)
def test_a_binary_file_is_not_blamed_on_its_encoding(tmp_path, kind):
    (path := tmp_path / "file").write_bytes(BINARIES[kind])
    with pytest.raises(InputError, match="not a text file") as caught:
        read_lines(path)
    assert "`encoding`" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1251", "shift_jis"])
def test_text_in_another_encoding_is(tmp_path, encoding):
    (path := tmp_path / "file").write_bytes("слово\tword\r\n".encode(encoding) * 9000)
    with pytest.raises(InputError, match=r"file:1: .*`encoding`"):
        read_lines(path)
