"""The hidden list, in each folder of transcripts that xlkaldi wrote, of the recordings that they are of."""

import json
from collections.abc import Iterator
from pathlib import Path

LEDGER = ".xlkaldi-outputs"


def listed_outputs(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each file's name, its recording's path from `folder`, and its checksum; the oldest first."""
    for line in (folder / LEDGER).read_bytes().splitlines() if (folder / LEDGER).is_file() else ():
        try:
            name, recording, digest = map(str, json.loads(line))
        except (ValueError, TypeError):
            continue  # a damaged line only makes its file seem foreign, which is safe
        yield name, recording, digest
