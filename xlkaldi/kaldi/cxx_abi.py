"""Lets conda-forge's libraries run on the C++ library that the process already has.

A process holds one libstdc++, and importing PyPI's numpy picks the system's. Kaldi is built with GCC 14, yet uses only
one function that GCC 12's library lacks: `__cxa_call_terminate`, which aborts when an exception leaves a `noexcept`
function. Older compilers call `std::terminate` there, so pointing the import at that makes any import order work.
"""

import shutil
import struct
from pathlib import Path

from xlkaldi.runtime.files import atomic_file

NEW_VERSION, OLD_VERSION = b"CXXABI_1.3.15", b"GLIBCXX_3.4"
NEW_SYMBOL, OLD_SYMBOL = b"__cxa_call_terminate", b"_ZSt9terminatev"

ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
SECTION_TABLE = struct.Struct("<40xQ10xHH")  # offset, entry size, entries
SECTION = struct.Struct("<4xI16xQQI")  # type, offset, size, linked section
VERSIONS_NEEDED = 0x6FFFFFFE


def relax_cxx_requirement(library: Path) -> None:
    """Rewrite `library` to import `std::terminate`. A file that does not need the new version is left alone."""
    image = bytearray(library.read_bytes())
    if not image.startswith(ELF64_LITTLE_ENDIAN):
        return
    table, entry_size, entries = SECTION_TABLE.unpack_from(image)
    sections = [SECTION.unpack_from(image, table + index * entry_size) for index in range(entries)]
    for kind, offset, size, link in sections:
        needs = slice(offset, offset + size)
        if kind != VERSIONS_NEEDED or _version_hash(NEW_VERSION) not in image[needs]:
            continue
        image[needs] = image[needs].replace(_version_hash(NEW_VERSION), _version_hash(OLD_VERSION))
        _, offset, size, _ = sections[link]
        names = slice(offset, offset + size)
        for new, old in (NEW_VERSION, OLD_VERSION), (NEW_SYMBOL, OLD_SYMBOL):
            image[names] = image[names].replace(new + b"\0", old.ljust(len(new) + 1, b"\0"))
        # A new file, since the old one is a hard link into the downloaded package.
        with atomic_file(library) as partial:
            partial.write_bytes(image)
            shutil.copymode(library, partial)


def _version_hash(name: bytes) -> bytes:
    """The System V hash that ELF stores beside a version's name."""
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return struct.pack("<I", value)
