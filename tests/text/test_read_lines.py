import pytest

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines


@pytest.mark.parametrize(
    "content", ["é\n\nb\n", "é\n\nb", "é\r\n\r\nb\r\n", "é\r\rb\r", "\ufeffé\n\nb\n", "é\n\n\ufeffb\n"]
)
def test_line_endings_and_byte_order_marks_make_no_difference(tmp_path, content):
    (tmp_path / "f").write_bytes(content.encode())
    assert read_lines(tmp_path / "f") == ["é", "", "b"]


def test_only_line_endings_end_a_line(tmp_path):
    (tmp_path / "f").write_bytes("a\u2028b\fc\nd".encode())
    assert read_lines(tmp_path / "f") == ["a\u2028b\fc", "d"]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_is_read_only_when_named(tmp_path, encoding, line):
    (tmp_path / "f").write_bytes("a\r\nb\r\né\r\n".encode(encoding))
    with pytest.raises(InputError, match=rf"f:{line}: .*`encoding`"):
        read_lines(tmp_path / "f")
    assert read_lines(tmp_path / "f", encoding) == ["a", "b", "é"]


def test_utf16_that_happens_to_be_valid_utf8_is_refused(tmp_path):
    (tmp_path / "f").write_bytes("ab\n".encode("utf-16-le"))
    with pytest.raises(InputError, match="`encoding`"):
        read_lines(tmp_path / "f")


@pytest.mark.parametrize(("name", "encoding"), [("absent", "utf-8"), (".", "utf-8"), ("f", "klingon"), ("f", "hex")])
def test_unreadable_input_is_an_input_error(tmp_path, name, encoding):
    (tmp_path / "f").write_text("a")
    with pytest.raises(InputError):
        read_lines(tmp_path / name, encoding)
