"""Text files as lines."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.text.sizes import ANY_TEXT, MOST_MARKS_IN_A_ROW, Limits

_NAME_THE_ENCODING = "Save the file as UTF-8, or name its encoding with --encoding (such as utf-16 or cp1252)"
_GZIP_MAGIC = b"\x1f\x8b"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_OPENING_BYTES = 1 << 16
# Files are decoded in blocks, so a fault is marked in order to be found on its own line. No text has a lone surrogate.
_UNDECODABLE, _MARK_FAULTS = "\ud800", "xlkaldi-mark"
codecs.register_error(_MARK_FAULTS, lambda error: (_UNDECODABLE, error.end))


def read_lines(path: str | os.PathLike[str], encoding: str = "utf-8", limits: Limits = ANY_TEXT) -> list[str]:
    """The lines of a file, without their endings or a byte-order mark. Line n is at index n - 1."""
    return list(stream_lines(path, encoding, limits))


def stream_lines(path: str | os.PathLike[str], encoding: str = "utf-8", limits: Limits = ANY_TEXT) -> Iterator[str]:
    """`read_lines`, one line at a time. The file may be gzipped."""
    try:
        with Path(path).open("rb") as file:
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
            if file.seekable():
                limits.check_bytes(os.fstat(file.fileno()).st_size, path)
                limits.check_file(unpacked, path)
            with io.TextIOWrapper(unpacked, encoding, _MARK_FAULTS) as text:
                for number, line in enumerate(iter(partial(text.readline, limits.longest_line + 1), ""), 1):
                    # UTF-16 without a byte-order mark is often valid UTF-8, with a NUL beside each letter.
                    if _UNDECODABLE in line or "\0" in line:
                        if file.seekable() and unpacked.seek(0) == 0 and _is_binary(unpacked.read(_OPENING_BYTES)):
                            fix = "Check that it is the right file; unpack it, or export it as plain text or CSV"
                            raise InputError(path, "this is not a text file", fix)
                        sign = "" if _UNDECODABLE in line else " (it has NUL bytes)"
                        raise InputError(f"{path}:{number}", f"the text is not {encoding}{sign}", _NAME_THE_ENCODING)
                    if len(line) > MOST_MARKS_IN_A_ROW:
                        limits.check_line(line, f"{path}:{number}")
                    # Files joined with cat carry a mark on later lines too.
                    if line := line.lstrip("\ufeff"):
                        yield line.removesuffix("\n")
    except FileNotFoundError:
        raise InputError(path, "there is no such file", "Check the path") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(path, "the gzip file is damaged or cut short", "Copy or compress it again") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Give a text file that you may read") from None
    except LookupError:
        raise InputError(path, f"{encoding!r} is not a text encoding", "Give --encoding a name like utf-16") from None
    except UnicodeError:
        fix = "If it has no byte-order mark, give --encoding the order too, as in utf-16-le"
        raise InputError(f"{path}:1", f"the text is not {encoding}", fix) from None


def _is_binary(opening: bytes) -> bool:
    """Whether naming an encoding can't help: in letters of any width, it has control codes or is invalid."""
    for encoding in ("latin-1", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        with suppress(UnicodeError):
            if not _CONTROL.search(codecs.getincrementaldecoder(encoding)().decode(opening)):
                return False
    return True
