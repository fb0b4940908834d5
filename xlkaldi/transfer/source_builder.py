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
from xlkaldi.transfer.language_statistics import LanguageStatistics
from xlkaldi.transfer.source import SOURCE_FOLDER, AlignedFrames, Source

_SEPARATOR = "\t"  # in no id, word or language name


class Language(NamedTuple):
    """Speech whose transcripts are spelt as in `lexicon`."""

    name: str
    items: Sequence[Item]
    lexicon: Lexicon


def pool_languages(
    languages: Sequence[Language],
    front_end: FrontEnd,
    out: Path,
    workspace: Workspace,
    seed: int,
    centre: bool = True,
    keep_frames: bool = True,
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
    stages = Stages.plan(Speech.gather(pooled, front_end, workspace, centre), Lexicon(entries), seed)
    names = tuple(dict.fromkeys(language.name for language in languages))
    return save_source(stages, stages.from_scratch(), names, out, keep_frames)


def save_source(stages: Stages, trained: Trained, names: tuple[str, ...], out: Path, keep_frames: bool) -> Source:
    model, parts = trained.model, []
    with SOURCE_FOLDER.writing(out) as folder:
        for number, (shard, alignment) in enumerate(zip(trained.speech.shards, trained.alignments, strict=True)):
            languages = np.array([names.index(utterance.split(_SEPARATOR)[0]) for utterance in shard.ids])
            parts.append(LanguageStatistics.of_shard(shard.frames(), alignment, languages, model.inventory))
            if keep_frames:
                AlignedFrames(shard.frames(), alignment, languages).write(folder / f"frames-{number:05}")
        scatter = stages.scatter(model.tree, trained.alignments)
        Source(model, names, LanguageStatistics.merge(parts), scatter, folder).write_parameters()
    return Source.read(out)
