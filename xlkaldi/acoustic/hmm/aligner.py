"""Forced alignment of speech with its transcripts."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.scorer import Scorer
from xlkaldi.features.speech import Frames, Shard, Speech
from xlkaldi.kaldi.graphs import compile_transcripts, path_by_scores
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.search import force_align
from xlkaldi.runtime.arrays import read_array, write_array
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.progress import log, some_of

BEAMS = (12.0, 100.0)
TRAINING_BEAMS = (12.0, 1000.0)  # hard speech is worth a slow second try, since misfits are found in another way
# Of the usual way from the best leaf's log likelihood to the median one's; chosen on dev.
WILDCARD_PENALTY, LARGEST_PENALTY = 0.15, 0.5
PAUSE_FREEDOM = 0.85  # under 1, so that training still finds each state of silence on its own frames


def align(
    model: AcousticModel, lang: Lang, speech: Speech, scorer: Scorer | None = None, beams: tuple[float, float] = BEAMS
) -> list[Alignment]:
    """An alignment for each shard, by `scorer` or else by the model's Gaussians.

    Raises if most utterances fail, since a model of the rest would mislead.
    """
    alignments = list(
        speech.map(align_shard, model=model, lang=lang, left_out=speech.left_out, scorer=scorer, beams=beams)
    )
    require_most_aligned(speech, alignments)
    return alignments


def carried_over(alignments: Sequence[Alignment], old: Speech, new: Speech) -> list[Alignment]:
    """Alignments of `old` laid on `new`, which has the same utterances in other features."""
    by_id = {
        utterance: part
        for shard, alignment in zip(old.shards, alignments, strict=True)
        for utterance, part in zip(shard.ids, alignment.by_utterance, strict=True)
    }
    unaligned = Alignment(np.zeros(1, np.int16), np.zeros(1, np.int8), np.ones(1, bool), np.arange(2))
    return [
        Alignment.join([by_id.get(utterance, unaligned) for utterance in shard.ids]).stretched(shard.offsets)
        for shard in new.shards
    ]


def in_topology(alignments: Sequence[Alignment], old: Inventory, new: Inventory) -> Sequence[Alignment]:
    """Alignments to the states of `old`, for the same units with the states of `new`."""
    if np.array_equal(old.state_counts, new.state_counts):
        return alignments
    return [alignment.respaced(new.state_counts) for alignment in alignments]


def leaving_out(ids: frozenset[str], speech: Speech, alignments: Sequence[Alignment]) -> tuple[Speech, list[Alignment]]:
    """With those utterances unaligned, now and in every realignment."""
    return replace(speech, left_out=ids), [
        replace(each, units=each.units * np.repeat([key not in ids for key in shard.ids], np.diff(shard.offsets)))
        for shard, each in zip(speech.shards, alignments, strict=True)
    ]


def report_unaligned(ids: Sequence[str]) -> None:
    if ids:
        log.warning("Left out %d whose transcript doesn't fit the audio: %s", len(ids), some_of(ids))


def unaligned_ids(speech: Speech, alignments: Sequence[Alignment]) -> list[str]:
    return [
        shard.ids[n]
        for shard, alignment in zip(speech.shards, alignments, strict=True)
        for n in np.flatnonzero(~alignment.aligned[shard.offsets[:-1]])
    ]


def require_most_aligned(speech: Speech, alignments: Sequence[Alignment]) -> None:
    failed = [key for key in unaligned_ids(speech, alignments) if key not in speech.left_out]
    total = sum(key not in speech.left_out for shard in speech.shards for key in shard.ids)
    if 2 * len(failed) > total:
        problem = f"{len(failed)} of {total} transcripts, this one among them, don't fit their audio"
        raise InputError(f"utterance {failed[0]}", problem, "Check that each transcript goes with its recording")


def align_shard(
    shard: Shard,
    model: AcousticModel,
    lang: Lang,
    left_out: frozenset[str] = frozenset(),
    scorer: Scorer | None = None,
    beams: tuple[float, float] = BEAMS,
) -> Alignment:
    graphs, transitions = _graphs(shard, model.hmms, lang), np.zeros(shard.offsets[-1], np.int32)
    for key, words, graph, frames, span in zip(
        shard.ids, shard.transcripts, graphs, shard.scorer_inputs(), shard.spans, strict=True
    ):
        if key not in left_out:
            transitions[span] = align_utterance(
                scorer or model.mixtures, model.hmms, lang, words, graph, frames, shard.active[span], beams
            )
    return Alignment.from_transitions(transitions, shard.offsets, model.hmms)


def align_utterance(
    scorer: Scorer,
    hmms: Hmms,
    lang: Lang,
    words: Sequence[str],
    graph: bytes,
    frames: Frames,
    active: np.ndarray,
    beams: tuple[float, float] = BEAMS,
) -> np.ndarray:
    """A transition id for each frame, on the best path through the `graph` of `words`; all 0 if there is none."""
    if not lang.says_all(words):
        return _path_with_wildcards(scorer.scores(frames), active, graph, hmms, lang)
    if isinstance(scorer, Mixtures):
        # Kaldi then computes only the few pdfs that the path may take.
        return force_align(scorer.native, hmms, graph, frames.transformed, beams)
    return path_by_scores(graph, hmms, scorer.scores(frames), hmms.table.pdf, beams[1])


def _path_with_wildcards(scores: np.ndarray, active: np.ndarray, graph: bytes, hmms: Hmms, lang: Lang) -> np.ndarray:
    """The best path where a word with no pronunciation may be any sound.

    Its own leaves can't say so: in a model that heard few such words, they are those of silence. It scores a little
    under each frame's best leaf, so it takes only the frames that its neighbours and the pauses fit badly.
    """
    best = scores.max(axis=1)
    spreads = best - np.median(scores, axis=1)
    spread = (spreads[active] if active.any() else spreads).mean()
    # Else a few frames that fit very badly would drive a neighbour off its place.
    scores = np.maximum(scores, best[:, None] - LARGEST_PENALTY * spread)
    # The order of a pause's states counts for little. Else the word would move into it, to make it two pauses.
    table = hmms.table
    pause = np.unique(table.pdf[table.unit == lang.inventory.silence])
    scores[:, pause] += PAUSE_FREEDOM * (scores[:, pause].max(axis=1, keepdims=True) - scores[:, pause])
    columns = np.where(np.isin(table.unit, lang.pronunciations[lang.unknown]), scores.shape[1], table.pdf)
    return path_by_scores(graph, hmms, np.column_stack([scores, best - WILDCARD_PENALTY * spread]), columns, BEAMS[1])


def _graphs(shard: Shard, hmms: Hmms, lang: Lang) -> list[bytes]:
    """Compiling costs more than aligning, so graphs are kept beside the shard for as long as the tree lasts."""
    key = hashlib.sha256(
        hmms.tree + lang.fst + repr((lang.inventory.topology, shard.transcripts)).encode()
    ).hexdigest()[:32]
    path = shard.path.with_name(f"{key}.graphs")
    if path.exists():
        with path.open("rb") as file:
            return [file.read(size) for size in read_array(file)]
    transcripts = [lang.encode(words) for words in shard.transcripts]
    graphs = compile_transcripts(hmms, lang.fst, lang.disambiguators, transcripts)
    with atomic_file(path, durable=False) as partial, partial.open("wb") as file:
        write_array(file, np.array(list(map(len, graphs))))
        file.writelines(graphs)
    return graphs
