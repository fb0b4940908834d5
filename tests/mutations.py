"""Ways to spoil a file's bytes."""

import gzip
import re
import struct

LONG = 60_000  # a pass that is quadratic in this overruns the fuzzer's allowance
NUMBERS = ["nan", "inf", "-inf", "NaN", "Infinity", "-1", "0", "-0.0", "1e308", "-1e999", "1e-320", "1e38", "0.5", "²"]
NUMBERS += ["٣", "1_0", "1", "2", "7", "32768", "2000000000", "4294967296", "9" * 19, "9" * 400, "9" * 5000]
MARKS = [*" \t\n\r\0\"',;:.-=/\\|#@%*?()[]{}<>&_09aAʰ˥\u0301\u0361\u200d\ufeff\x1c\x85İ", "\u0301\u0316", "[ ", "a "]
WORDS = ["", "null", "true", "[]", "{}", '""', "<s>", "</s>", "<eps>", "#0", "#7", "sil", "..", "/", "~", "\\ud800"]
WORDS += ["\\u0000", "&#0;", "&#10;", "&bomb;", "<foreign ", "((", "idna", "utf-7", "rot13", "x" * 300, "∅", "a˥ ˩"]
NESTS = [("[", "]"), ('{"a":', "}"), ("<text>", "</text>"), ("(", ")"), ("SE 0 [ 1 ] { CE 0 ", "} ")]
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
ENTITY_BOMB = f'<!DOCTYPE x [<!ENTITY e0 "ha">{ENTITIES}<!ENTITY bomb "&e12;">]>'

_NUMBER, _WORD, _LINE = rb"-?[0-9][0-9.]*", rb'[^\s"<>=,:]+|"[^"\n]*"', rb".+\n?"


def mutated(content, random):
    for change in random.choices(list(_CHANGES), list(_CHANGES.values()), k=random.choice([1, 1, 1, 2, 3])):
        content = change(content, random)
    return content


def _found(pattern, content, random):
    return random.choice([each.span() for each in re.finditer(pattern, content[:LONG])] or [(0, 0)])


def _replaced(pattern, content, random, new):
    start, end = _found(pattern, content, random)
    return content[:start] + new + content[end:]


def _inserted(content, random, new):
    at = random.choice([*_found(_WORD, content, random), random.randint(0, len(content))])
    return content[:at] + new + content[at:]


def _odd_number(content, random):
    return _replaced(_NUMBER, content, random, random.choice(NUMBERS).encode())


def _odd_word(content, random):
    return _replaced(_WORD, content, random, random.choice(WORDS + MARKS).encode())


def _odd_mark(content, random):
    return _inserted(content, random, random.choice(WORDS + MARKS).encode())


def _odd_bytes(content, random):
    at, size = random.randint(0, len(content)), random.choice([-1, 0, 1, 2**31 - 1, 2**24, 0x7FC00000])
    new = random.choice([random.randbytes(1), struct.pack("<i", size)])
    return content[:at] + new + content[at + len(new) :]


def _moved(content, random):
    pattern = random.choice([_NUMBER, _WORD, _LINE])
    return _replaced(pattern, content, random, content[slice(*_found(pattern, content, random))])


def _dropped(content, random):
    return _replaced(random.choice([_WORD, _LINE]), content, random, b"")


def _cut(content, random):
    return content[: random.choice([0, random.randint(0, len(content))])]


def _long_run(content, random):
    own = content[slice(*_found(random.choice([_WORD, _LINE]), content, random))]
    piece = random.choice([own or b"a", *(each.encode() for each in random.sample(MARKS, 3))])
    length = random.choice([LONG, LONG, LONG // 7, LONG // 70])  # the shorter ones get past limits
    return _inserted(content, random, piece * (length // len(piece)) + random.choice([b"", b"x", b"!"]))


def _nested(content, random):
    opening, closing = random.choice(NESTS)
    return _replaced(random.choice([_WORD, rb"(?s).+"]), content, random, (opening * 5000 + closing * 5000).encode())


def _with_entities(content, random):
    return re.sub(rb"(?=<\w)", ENTITY_BOMB.encode(), _inserted(content, random, b"&bomb;"), count=1)


def _gzipped(content, random):
    return gzip.compress(content, 1, mtime=0)


_CHANGES = {_odd_number: 8, _odd_word: 6, _odd_mark: 4, _odd_bytes: 4, _moved: 6, _dropped: 4, _cut: 2, _long_run: 6}
_CHANGES |= {_nested: 1, _with_entities: 0.5, _gzipped: 0.5}
