"""Pooling languages into a source."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Shard, Speech
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.runtime.cache import unfinished_folder
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.pooling import Pooling
from xlkaldi.transfer.source import SOURCE_FOLDER, AlignedFrames, Source
from xlkaldi.transfer.source_files import LanguageStatistics
from xlkaldi.transfer.source_training import Checkpoint, following_steps, plan_steps

_SEPARATOR = "\t"  # in no id, word or language name
_MIXED = Pooling()
_MERGED_AT_ONCE = 64  # shards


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
    pooling: Pooling = _MIXED,
) -> Source:
    """Train one model on all `languages`, and save it in `out`. If stopped, the same call goes on later."""
    pooled: list[Item] = []
    entries: dict[str, Sequence[Pronunciation]] = {}
    for number, (name, items, lexicon) in enumerate(languages):
        # Two corpora may use one id, speaker name or spelling for different things.
        prefix = f"{name}{_SEPARATOR}{number}{_SEPARATOR}"
        for word, variants in lexicon.restricted_to({word for item in items for word in item.words}).items():
            entries[prefix + word] = [pooling.spelling(variant, name) for variant in variants]
        for item in items:
            words = tuple(prefix + word for word in item.words)
            pooled.append(replace(item, id=prefix + item.id, speaker=prefix + item.speaker, words=words))
    names = tuple(dict.fromkeys(language.name for language in languages))
    with unfinished_folder(out, workspace.folder) as folder:
        speech = Speech.gather(pooled, front_end, workspace, centre, lasting=folder)
        steps = plan_steps(speech, Lexicon(entries), seed, pooling, names, partial(_statistics, names=names))
        stages = steps[-1].stages
        with following_steps(steps, Checkpoint.of(stages, folder, names, centre, pooling)) as trained:
            return _save(stages, trained, names, out, keep_frames)


def _save(stages: Stages, trained: Trained, names: tuple[str, ...], out: Path, keep_frames: bool) -> Source:
    scatter, statistics = stages.scatter(trained.model.tree, trained.alignments), _statistics(trained, names)
    with SOURCE_FOLDER.writing(out) as folder:
        for number, shard in enumerate(trained.speech.shards if keep_frames else ()):
            part = AlignedFrames(shard.frames(), trained.alignments[number], _languages(shard, names))
            part.write(folder / f"frames-{number:05}")
        Source(trained.model, names, statistics, scatter, folder).write_parameters()
    return Source.read(out)


def _languages(shard: Shard, names: tuple[str, ...]) -> np.ndarray:
    return np.array([names.index(utterance.split(_SEPARATOR)[0]) for utterance in shard.ids])


def _statistics(trained: Trained, names: tuple[str, ...]) -> LanguageStatistics:
    parts: list[LanguageStatistics] = []
    for part in trained.speech.map(_of_shard, trained.alignments, names=names, inventory=trained.model.inventory):
        parts.append(part)
        if len(parts) > _MERGED_AT_ONCE:
            parts = [LanguageStatistics.merge(parts)]
    return LanguageStatistics.merge(parts)


def _of_shard(shard: Shard, alignment: Alignment, names: tuple[str, ...], inventory: Inventory) -> LanguageStatistics:
    return LanguageStatistics.of_shard(shard.frames(), alignment, _languages(shard, names), inventory)
