"""Pooling languages into a source."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Speech
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.source import SOURCE_FOLDER, AlignedFrames, Source

_SEPARATOR = "\t"  # in no id, word or language name


class Language(NamedTuple):
    """Speech whose transcripts are spelt as in `lexicon`."""

    name: str
    items: Sequence[Item]
    lexicon: Lexicon


def pool_languages(
    languages: Sequence[Language], front_end: FrontEnd, out: Path, workspace: Workspace, seed: int, centre: bool = True
) -> Source:
    """Train one model on all `languages`, and save it in `out`."""
    pooled: list[Item] = []
    entries: dict[str, Sequence[Pronunciation]] = {}
    for number, (name, items, lexicon) in enumerate(languages):
        # Two corpora may use one id, speaker name or spelling for different things.
        prefix = f"{name}{_SEPARATOR}{number}{_SEPARATOR}"
        for item in items:
            entries |= {prefix + word: lexicon[word] for word in item.words if word in lexicon}
            words = tuple(prefix + word for word in item.words)
            pooled.append(replace(item, id=prefix + item.id, speaker=prefix + item.speaker, words=words))
    trained = Stages.plan(Speech.gather(pooled, front_end, workspace, centre), Lexicon(entries), seed).from_scratch()
    with SOURCE_FOLDER.writing(out) as folder:
        Source(trained.model, _write_frames(trained, folder), folder).write_parameters()
    return Source.read(out)


def _write_frames(trained: Trained, folder: Path) -> dict[str, dict[str, float]]:
    """Also gives the seconds of each phone in each language."""
    inventory, frames_by_unit = trained.model.inventory, dict[str, np.ndarray]()
    for number, (shard, alignment) in enumerate(zip(trained.speech.shards, trained.alignments, strict=True)):
        languages = [utterance.split(_SEPARATOR)[0] for utterance in shard.ids]
        AlignedFrames(shard.frames(), alignment, np.array(languages)).write(folder / f"frames-{number:05}")
        for language, span in zip(languages, shard.spans, strict=True):
            counts = np.bincount(alignment.units[span], minlength=len(inventory.units) + 1)
            frames_by_unit[language] = frames_by_unit.get(language, 0) + counts
    rate = trained.speech.front_end.frame_rate
    return {
        language: {
            phone: total / rate for phone, ids in inventory.by_phone.items() if (total := int(counts[list(ids)].sum()))
        }
        for language, counts in frames_by_unit.items()
    }
