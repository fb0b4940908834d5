"""The stages of a source: the early ones on a sample of much speech, and each kept when it is done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.progress import log
from xlkaldi.transfer.language_statistics import LanguageStatistics
from xlkaldi.transfer.phone_clusters import cluster_phones
from xlkaldi.transfer.pooling import Pooling, roots_of_clusters
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.source_checkpoints import Checkpoint

SAMPLE_SECONDS = 7200  # without pauses. Less than twice this is not sampled


class Step(NamedTuple):
    """`run` takes `stages` and, except in the first step, the result of the step before."""

    stages: Stages
    run: Callable[..., Trained]


def plan_steps(
    speech: Speech,
    lexicon: Lexicon,
    seed: int,
    pooling: Pooling,
    names: tuple[str, ...],
    statistics: Callable[[Trained], LanguageStatistics],
) -> list[Step]:
    """The last step is on all of `speech`."""

    def plan(part: Speech) -> Stages:
        return pooling.applied_to(Stages.plan(part, lexicon, seed, compact=True))

    def clustered(then: Callable[[Stages, Trained], Trained], stages: Stages, trained: Trained) -> Trained:
        if pooling.cluster and pooling.clusters:
            # Phones are compared in the finished model's space, where speakers and channels differ least.
            unclustered = Source(trained.model, names, statistics(trained), None, Path())
            clusters = cluster_phones(unclustered, pooling.clusters, pooling.cluster)
            stages = replace(stages, roots=roots_of_clusters(trained.model.inventory, clusters))
        return then(stages, trained)

    whole, sample = plan(speech), speech.sampled(SAMPLE_SECONDS)
    early = whole if sample is speech else plan(sample)
    steps = [Step(early, Stages.opening), *(Step(early, stage) for stage in early.finishing_stages)]
    if early is not whole:
        enlarged = partial(Stages.enlarged, sample_seconds=SAMPLE_SECONDS)
        return [*steps, Step(whole, Stages.spread), Step(whole, partial(clustered, enlarged))]
    return [*steps, Step(whole, partial(clustered, Stages.finish))] if pooling.cluster else steps


@contextmanager
def following_steps(steps: Sequence[Step], checkpoint: Checkpoint) -> Iterator[Trained]:
    """Yield the last step's result. Each step reads the one before from disk, just as it would in a resumed build."""
    if finished := checkpoint.finished():
        log.info("Going on from an earlier run, which finished %d of %d stages", finished, len(steps))
    for number in range(finished, len(steps)):
        _take(steps[number], steps[number - 1].stages if number else None, checkpoint, number + 1)
        log.info("Finished stage %d of %d", number + 1, len(steps))
    with _tidy(steps[-1].stages) as stages:
        yield checkpoint.read(stages)


def _take(step: Step, before: Stages | None, checkpoint: Checkpoint, number: int) -> None:
    with _tidy(step.stages) as stages:
        if before is None:
            checkpoint.write(number, step.run(stages))
            return
        with _tidy(before) as earlier:
            checkpoint.write(number, step.run(stages, checkpoint.read(earlier)))


@contextmanager
def _tidy(stages: Stages) -> Iterator[Stages]:
    """The projected frames and graphs that these stages write go at the end of the block."""
    with stages.speech.workspace.part() as workspace:
        yield replace(stages, speech=replace(stages.speech, workspace=workspace))
