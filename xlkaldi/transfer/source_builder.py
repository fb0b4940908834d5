"""Pooling languages into a source."""

from collections.abc import Iterator, Sequence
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
from xlkaldi.transfer.phone_clusters import cluster_phones
from xlkaldi.transfer.pooling import Pooling, roots_of_clusters
from xlkaldi.transfer.source import SOURCE_FOLDER, AlignedFrames, Source

_SEPARATOR = "\t"  # in no id, word or language name
_MIXED = Pooling()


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
    """Train one model on all `languages`, and save it in `out`."""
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
    speech = Speech.gather(pooled, front_end, workspace, centre)
    stages = pooling.applied_to(Stages.plan(speech, Lexicon(entries), seed, compact=True))
    names = tuple(dict.fromkeys(language.name for language in languages))
    trained = stages.from_scratch()
    if pooling.cluster and pooling.clusters:
        # Phones are compared in the finished model's space, where speakers and channels differ least.
        unclustered = Source(trained.model, names, _statistics(trained, names), None, out)
        clusters = cluster_phones(unclustered, pooling.clusters, pooling.cluster)
        stages = replace(stages, roots=roots_of_clusters(trained.model.inventory, clusters))
        trained = stages.finish(trained)
    return save_source(stages, trained, names, out, keep_frames)


def save_source(stages: Stages, trained: Trained, names: tuple[str, ...], out: Path, keep_frames: bool) -> Source:
    with SOURCE_FOLDER.writing(out) as folder:
        for number, part in enumerate(_aligned_frames(trained, names) if keep_frames else ()):
            part.write(folder / f"frames-{number:05}")
        scatter = stages.scatter(trained.model.tree, trained.alignments)
        Source(trained.model, names, _statistics(trained, names), scatter, folder).write_parameters()
    return Source.read(out)


def _aligned_frames(trained: Trained, names: tuple[str, ...]) -> Iterator[AlignedFrames]:
    for shard, alignment in zip(trained.speech.shards, trained.alignments, strict=True):
        languages = np.array([names.index(utterance.split(_SEPARATOR)[0]) for utterance in shard.ids])
        yield AlignedFrames(shard.frames(), alignment, languages)


def _statistics(trained: Trained, names: tuple[str, ...]) -> LanguageStatistics:
    inventory, parts = trained.model.inventory, _aligned_frames(trained, names)
    return LanguageStatistics.merge(
        [LanguageStatistics.of_shard(part.frames, part.alignment, part.languages, inventory) for part in parts]
    )
