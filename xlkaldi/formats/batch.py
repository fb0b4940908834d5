"""Several inputs as one corpus, and its recordings under names that mirror their folders."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.formats.document import Document, Passage, milliseconds
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log


@dataclass(frozen=True)
class Recording:
    """`audio` is None if a command makes it."""

    name: str
    audio: Path | None
    utterances: Sequence[Utterance]

    def document(self, transcripts: Mapping[str, Any], recognised: bool) -> Document | None:
        """From `transcripts` by id; None if they have nothing of this recording."""
        heard = [each for each in self.utterances if each.id in transcripts]
        if not heard:
            return None
        passages = sorted((Passage.of(each, transcripts[each.id]) for each in heard), key=lambda each: each.start)
        whole = milliseconds(replace(heard[0].audio, start=0.0, end=None).seconds)
        return Document(
            self.name, self.audio, max(whole, *(each.end for each in passages)), tuple(passages), recognised
        )


def joined(parts: Sequence[Corpus]) -> Corpus:
    """Where ids clash, as those of day1/ZOOM0001 and day2/ZOOM0001 do, ids and speakers start with their folders."""
    if len(parts) == 1:
        return parts[0]
    root = _common(part.folder for part in parts)
    clash = len({each.id for part in parts for each in part}) < sum(map(len, parts))
    utterances, first_rank = [], 0
    for part in parts:
        prefix = clean_id(f"{part.folder.relative_to(root).as_posix()}/") if clash and part.folder != root else ""
        for each in part:
            track = each.track and each.track._replace(rank=first_rank + each.track.rank)
            utterances.append(replace(each, id=prefix + each.id, speaker=prefix + each.speaker, track=track))
        first_rank += max((each.track.rank + 1 for each in part if each.track), default=0)
    return Corpus(utterances, parts[0].language, root)


def recordings(corpus: Corpus) -> list[Recording]:
    """Named by their paths below the corpus's folder or, if some lie outside it, below the folder that they share."""
    groups = defaultdict(list)
    for each in corpus:
        groups[Path(os.path.abspath(each.audio.path)), each.audio.command].append(each)  # noqa: PTH100 (keeps links)
    folders = {path.parent for path, _ in groups}
    root = corpus.folder if all(each.is_relative_to(corpus.folder) for each in folders) else _common(folders)
    stems = Counter(path.with_suffix("") for path, _ in groups)
    found = []
    for (path, command), utterances in groups.items():
        if command:
            name = path.parent / utterances[0].id.replace("/", "_").replace("..", "_")
        else:
            name = path if stems[path.with_suffix("")] > 1 else path.with_suffix("")
        found.append(Recording(name.relative_to(root).as_posix(), None if command else path, utterances))
    # sclite needs a CTM's recordings in the order of its reference.
    return sorted(
        found, key=lambda recording: min((each.track.rank for each in recording.utterances if each.track), default=0)
    )


def _common(folders: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list(folders)))


def with_sound_audio(corpus: Corpus) -> Corpus:
    """Unlike `Corpus.readable`, it keeps the good files however many are bad. Each fault is logged once."""
    kept, faults = [], {}
    for each in corpus:
        try:
            _ = each.audio.seconds
        except InputError as error:
            faults[str(error)] = error
        else:
            kept.append(each.id)
    if len(corpus) == 1 and faults:
        raise faults.popitem()[1]
    for fault in faults:
        log.warning("%s", fault)
    return corpus.subset(kept)
