"""Text files as lines."""

import os
import re
from pathlib import Path

from xlkaldi.runtime.errors import InputError

# str.splitlines also breaks at form feeds and U+2028, so its line numbers are not an editor's.
_LINE_END = re.compile(r"\r\n|\r|\n")
_NAME_THE_ENCODING = "Save the file as UTF-8, or name its encoding with --encoding (such as utf-16 or cp1252)"


def read_lines(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The lines of a file, without their endings or a byte-order mark. Line n is at index n - 1."""
    try:
        text = Path(path).read_bytes().decode(encoding)
    except FileNotFoundError:
        raise InputError(path, "there is no such file", "Check the path") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Give a text file that you may read") from None
    except LookupError:
        raise InputError(path, f"{encoding!r} is not a text encoding", "Give --encoding a name like utf-16") from None
    except UnicodeDecodeError as error:
        line = len(_LINE_END.split(error.object[: error.start].decode(encoding, "replace")))
        raise InputError(f"{path}:{line}", f"the text is not {encoding}", _NAME_THE_ENCODING) from None
    # UTF-16 without a byte-order mark is often valid UTF-8, with a NUL beside each letter.
    if "\0" in text:
        line = len(_LINE_END.split(text[: text.index("\0")]))
        raise InputError(f"{path}:{line}", f"the text is not {encoding} (it has NUL bytes)", _NAME_THE_ENCODING)
    # Files joined with cat carry a mark on later lines too.
    lines = [line.lstrip("\ufeff") for line in _LINE_END.split(text)]
    return lines if lines[-1] else lines[:-1]
