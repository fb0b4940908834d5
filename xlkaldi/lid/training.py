"""Training an identifier from audio and a language for each file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.lid.backend import Fusion, balanced_weights
from xlkaldi.lid.encoder_system import Novelty
from xlkaldi.lid.identifier import DEFAULT_SYSTEMS, NONE, SYSTEMS, Identifier, SystemScores, novelty_vectors
from xlkaldi.lid.pieces import Piece, readable_pieces
from xlkaldi.lid.system import Clips, Setup, held_out_scores, longer_clips, shared_scores, speaker_folds
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workers, Workspace, open_workspace
from xlkaldi.transfer.source import Source

POOR_RECALL = 0.7

FEWEST_SECONDS, FEWEST_PIECES = 10, 3
ENOUGH_SECONDS = 60
MOST_PIECES = 1000  # over an hour; more would cost time and gain little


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
    """Train an identifier. Corpora of one `language` are pooled. Systems that need phone recognisers use `source`."""
    names = list(dict.fromkeys([systems] if isinstance(systems, str) else systems or DEFAULT_SYSTEMS))
    if unknown := [name for name in names if name not in SYSTEMS]:
        raise InputError(
            parameter("systems", "--system"), f"there is no system called {unknown[0]!r}", f"Use {', '.join(SYSTEMS)}"
        )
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
    singles = SystemScores(scores, vectors[numbers], seconds[numbers])
    fusion = fit_fusion(singles, labels[numbers], folds[numbers], [speakers[n] for n in numbers])
    identifier = Identifier(tuple(corpus.language for corpus in languages), scorers, fusion, novelty)
    _report(identifier, singles, labels[numbers])
    return identifier


def fit_fusion(held_out: SystemScores, labels: np.ndarray, folds: np.ndarray, speakers: Iterable[str]) -> Fusion:
    """Fit the fusion on held-out scores: on each clip alone, and on runs of one voice."""
    groups = longer_clips(list(zip(labels, folds, speakers, strict=True)))
    joined = held_out.joined(groups)
    return Fusion.fit(joined.scores, labels[[group[0] for group in groups]], joined.seconds)


def _report(identifier: Identifier, held_out: SystemScores, labels: np.ndarray) -> None:
    answers = identifier.log_probabilities(held_out, others=0).argmax(axis=1)
    accuracy = np.average(answers == labels, weights=balanced_weights(labels))
    log.info("%.1f%% of %d held-out clips of a few seconds got their language", 100 * accuracy, len(labels))
    for label, language in enumerate(identifier.languages):
        if (recall := np.mean((own := answers[labels == label]) == label)) < POOR_RECALL:
            rival = identifier.languages[np.bincount(own[own != label]).argmax()]
            notice = "%s: only %.0f%% of its held-out clips were right; it is most often taken for %s. Add speakers."
            log.warning(notice, language, 100 * recall, rival)


def by_language(corpora: Iterable[Corpus]) -> list[Corpus]:
    """A corpus for each language, in order of name."""
    parts: dict[str, list[Corpus]] = {}
    for corpus in corpora:
        if (name := clean_id(corpus.language)).lower() in ("", NONE):
            raise InputError(
                corpus.origin, f"a language can't be called {name!r}", f"Name it with {parameter('language')}"
            )
        parts.setdefault(name, []).append(corpus.readable())
    if len(parts) < 2:
        naming = f"name each with {parameter('language')}"
        fix = f"Give a folder for each language, or {naming}. A folder of other languages will do"
        raise InputError(min(parts, default="CORPUS"), "at least two languages are needed", fix)
    seen: dict[Audio, str] = {}
    languages = []
    for name in sorted(parts):
        utterances: list[Utterance] = []
        for each in (each for corpus in parts[name] for each in corpus):
            if each.audio not in seen:
                seen[each.audio] = name
                # Two corpora of one language may use the same ids.
                utterances.append(replace(each, id=f"{each.id} ({len(utterances)})") if len(parts[name]) > 1 else each)
            elif seen[each.audio] != name:
                raise InputError(each.origin, f"this is given as both {seen[each.audio]} and {name}", "Leave one out")
        languages.append(Corpus(utterances, name, parts[name][0].origin))
    return languages


def training_pieces(corpus: Corpus, workspace: Workspace) -> list[Piece]:
    pieces = [piece for _, pieces in readable_pieces(corpus.utterances, workspace) for piece in pieces]
    seconds, name = sum(each.speech_seconds for each in pieces), corpus.language
    if seconds < FEWEST_SECONDS or len(pieces) < FEWEST_PIECES:
        problem = f"{name} has only {seconds:.0f} s of speech"
        raise InputError(corpus.origin, problem, "Give a few minutes of it, from several speakers")
    if seconds < ENOUGH_SECONDS:
        log.warning("%s has only %.0f s of speech. Give a few minutes if you can.", name, seconds)
    if len({each.utterance.speaker for each in pieces}) == 1:
        log.warning("%s has one speaker or recording, so other voices may be missed. Add speakers if you can.", name)
    if len(pieces) > MOST_PIECES:
        log.info("%s: using %d of its %d clips, evenly spread", name, MOST_PIECES, len(pieces))
        return [pieces[n] for n in np.linspace(0, len(pieces) - 1, MOST_PIECES, dtype=int)]
    return pieces
