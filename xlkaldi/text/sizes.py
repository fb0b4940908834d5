"""The limits on a text file, which keep a wrong file or a gzip bomb from filling the memory."""

import re
from dataclasses import dataclass
from io import BufferedIOBase

from xlkaldi.runtime.errors import InputError

MOST_LINES = 30_000_000
MOST_MARKS_IN_A_ROW = 1000  # composing accents takes time that is quadratic in their number
_MARK = r"[^\w\s\x00-\x7f]"
_ROW_OF_MARKS = re.compile(f"(?<!{_MARK}){_MARK}{{{MOST_MARKS_IN_A_ROW + 1}}}")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Limits:
    most_bytes: int = 10**9
    longest_line: int = 10_000_000

    def check_bytes(self, size: int, place: object) -> None:
        if size > self.most_bytes:
            problem = f"its content is larger than the limit of {self.most_bytes // 10**6:,} MB"
            raise InputError(place, problem, "Check that it is the right file, or make it smaller")

    def check_file(self, file: BufferedIOBase, place: object) -> None:
        """Measures all of `file` without keeping any, and rewinds it."""
        size = feeds = returns = 0
        while block := file.read(_BLOCK_BYTES):
            size, feeds = size + len(block), feeds + block.count(b"\n")
            returns += block.count(b"\r") if b"\r" in block else 0
            self.check_bytes(size, place)
            if max(feeds, returns) > MOST_LINES:
                raise InputError(place, f"it has more lines than the limit of {MOST_LINES:,}", "Make it shorter")
        file.seek(0)

    def check_line(self, line: str, place: str) -> None:
        if len(line.removesuffix("\n")) > self.longest_line:
            problem = f"this line is longer than the limit of {self.longest_line:,} characters"
            raise InputError(place, problem, "Check that it is the right file, or break the line up")
        if not line.isascii() and _ROW_OF_MARKS.search(line):
            raise InputError(place, f"this has over {MOST_MARKS_IN_A_ROW:,} accents or symbols in a row", "Delete them")


ANY_TEXT = Limits()
ENTRIES = Limits(longest_line=10_000)  # lexicons, spelling rules and phone maps
