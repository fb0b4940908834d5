"""Training an identifier from audio and a language for each file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from xlkaldi.corpus import Corpus
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.evidence import Evidence, novelty_vectors
from xlkaldi.lid.fusion import Fusion, balanced_weights
from xlkaldi.lid.held_out import held_out_scores, longer_clips, shared_scores, speaker_folds
from xlkaldi.lid.identifier import Identifier
from xlkaldi.lid.languages import by_language, training_pieces
from xlkaldi.lid.novelty import Novelty
from xlkaldi.lid.system import Setup
from xlkaldi.lid.systems import DEFAULT_SYSTEMS, SYSTEMS
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.transfer.source import Source

POOR_RECALL = 0.7


def train(
    corpora: Iterable[Corpus],
    *,
    systems: Sequence[str] | None = None,
    source: Source | None = None,
    features: str | Path | None = None,
    layer: int | None = None,
    seed: int = 0,
    workers: Workers = None,
) -> Identifier:
    """Corpora of one `language` are pooled. `source` lends phone recognisers to the systems that need them."""
    names = list(dict.fromkeys([systems] if isinstance(systems, str) else systems or DEFAULT_SYSTEMS))
    if unknown := [name for name in names if name not in SYSTEMS]:
        raise InputError("--system", f"there is no system called {unknown[0]!r}", f"Use {', '.join(SYSTEMS)}")
    setup, languages = Setup(source, features, layer, seed), by_language(corpora)
    with open_workspace(workers) as workspace:
        pieces = [training_pieces(corpus, workspace) for corpus in languages]
        clips = Clips([piece.utterance for each in pieces for piece in each], workspace)
        seconds = np.array([piece.speech_seconds for each in pieces for piece in each])
        labels = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
        scorers = {name: SYSTEMS[name].train(clips, labels, setup) for name in names}
        scores, numbers = shared_scores([held_out_scores(SYSTEMS[name], clips, labels, setup) for name in names])
        vectors = novelty_vectors(clips, scorers)
        folds, speakers = speaker_folds(clips.utterances, labels), [each.speaker for each in clips.utterances]
        novelty = Novelty.fit(vectors, labels, seconds, speakers, folds) if vectors.size else None
    if novelty is None:
        log.warning("Without the encoder system, all speech will be taken for one of these languages.")
    singles = Evidence(scores, vectors[numbers], seconds[numbers])
    fusion = fit_fusion(singles, labels[numbers], folds[numbers], [speakers[n] for n in numbers])
    identifier = Identifier(tuple(corpus.language for corpus in languages), scorers, fusion, novelty)
    _report(identifier, singles, labels[numbers])
    return identifier


def fit_fusion(held_out: Evidence, labels: np.ndarray, folds: np.ndarray, speakers: Iterable[str]) -> Fusion:
    """On each clip alone, and on runs of one voice."""
    groups = longer_clips(list(zip(labels, folds, speakers, strict=True)))
    joined = held_out.joined(groups)
    return Fusion.fit(joined.scores, labels[[group[0] for group in groups]], joined.seconds)


def _report(identifier: Identifier, held_out: Evidence, labels: np.ndarray) -> None:
    answers = identifier.log_probabilities(held_out, others=0).argmax(axis=1)
    accuracy = np.average(answers == labels, weights=balanced_weights(labels))
    log.info("%.1f%% of %d held-out clips of a few seconds got their language", 100 * accuracy, len(labels))
    for label, language in enumerate(identifier.languages):
        if (recall := np.mean((own := answers[labels == label]) == label)) < POOR_RECALL:
            rival = identifier.languages[np.bincount(own[own != label]).argmax()]
            notice = "%s: only %.0f%% of its held-out clips were right; it is most often taken for %s. Add speakers."
            log.warning(notice, language, 100 * recall, rival)
