"""Reading which utterances belong to which categories."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring.lines import line_id
from xlkaldi.text import clean, read_lines

_NO_CATEGORY = "(none)"


def read_categories(
    path: Path, encoding: str, ids: Collection[str], speakers: Mapping[str, str]
) -> dict[str, Sequence[str]]:
    """The `ids` in each category, from lines of an utterance's id or a speaker, then its categories."""
    listed = defaultdict(set)
    for number, line in enumerate(read_lines(path, encoding), 1):
        if fields := clean(line).split():
            if len(fields) == 1:
                raise InputError(f"{path}:{number}", "the line names no category", "Put a space and one after the id")
            listed[fields[0]].update(fields[1:])
    members = defaultdict(list)
    for key in ids:
        for category in listed[key] | listed[line_id(speakers.get(key, ""))] or {_NO_CATEGORY}:
            members[category].append(key)
    if set(members) == {_NO_CATEGORY}:
        fix = f"Start each line with a speaker, or an id like {next(iter(ids))!r}"
        raise InputError(path, "no line is about an utterance or a speaker of the reference", fix)
    return dict(sorted(members.items()))
