"""Finding the training utterances whose transcript doesn't fit their audio.

A frame's shortfall is how far the log likelihood of its aligned state lies below that of the best state. Utterances
with large shortfalls are aligned again by models made from the other utterances, since a model learns even a wrong
transcript by heart. A sample with its own transcripts, and again with other ones, shows what right and wrong look like.
"""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce
from io import StringIO
from operator import add
from pathlib import Path
from typing import TypeVar

import numpy as np

from xlkaldi.acoustic.gmm.estimation import single_gaussians
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.gmm.training import Trained, TrainingSettings, grown, single_gaussian_model
from xlkaldi.acoustic.hmm.aligner import align_utterance, leaving_out, unaligned_ids
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import GARBAGE, Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.scorer import shortfalls
from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.features.speech import Frames, Shard, Speech
from xlkaldi.kaldi.graphs import compile_transcripts
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.ledger import Ledger, Standing
from xlkaldi.runtime.progress import log
from xlkaldi.text.garbage import is_garbage

T = TypeVar("T")
Words = tuple[str, ...]

STRIDE = 3  # of the frames that raise doubts
DOUBTFUL = 1.5  # standard deviations, as the better half of the utterances shows them
FOLDS, MOST_LEAVES, MOST_SECONDS = 10, 500, 1800  # of the cross-validated models
PHONE_PRIOR_FRAMES, VARIANCE_SMOOTHING = 10, 300
BEAMS = 60.0, 1e4
SAMPLE = 24  # utterances
HOPELESS = 0.65  # the usual misfit as a share of a wrong transcript's; transcripts give under 0.5, translations 0.8
GOOD, FAIR, POOR, WRONG = 0.2, 0.4, 0.55, 0.85  # of the way from the usual misfit to a wrong transcript's
RARE = 0.007  # a share of the utterances whose loss does no harm
LEAST_SECONDS, FEWEST_UTTERANCES = 15, 5  # with less speech, the models can't tell right from wrong
COLUMNS = "id", "place", "audio", "start", "end", "transcript", "time", "reason"
MOST_TOLD = 3


class Reason(str, Enum):
    TOO_LONG = "the transcript is too long for the audio"
    NO_SPEECH = "no speech is heard in the audio"
    OTHER_WORDS = "the speech doesn't sound like the transcript"
    UNALIGNED = "the transcript could not be lined up with the speech"


def without_misfits(trained: Trained, lang: Lang) -> Trained:
    """`trained` without the utterances whose transcript doesn't fit, here or later. Raises if most don't fit."""
    speech = trained.speech
    found = _misfits(trained, lang) if speech.active_seconds >= LEAST_SECONDS else set()
    return Trained(trained.model, *leaving_out(speech.left_out | found, speech, trained.alignments))


def reasons_left_out(trained: Trained, lang: Lang) -> dict[str, Reason]:
    """By id, why each utterance that is not aligned did not train the model."""
    speech, reasons = trained.speech, {}
    unaligned = set(unaligned_ids(speech, trained.alignments))
    for shard in speech.shards:
        for key, words, span in zip(shard.ids, shard.transcripts, shard.spans, strict=True):
            if key not in unaligned:
                continue
            if _too_long(words, span, lang):
                reasons[key] = Reason.TOO_LONG
            elif not shard.active[span].any():
                reasons[key] = Reason.NO_SPEECH
            else:
                reasons[key] = Reason.OTHER_WORDS if key in speech.left_out else Reason.UNALIGNED
    return reasons


def _too_long(words: Words, span: slice, lang: Lang) -> bool:
    return lang.inventory.state_counts[lang.spell_out(words)].sum() > span.stop - span.start


def _misfits(trained: Trained, lang: Lang) -> set[str]:
    speech = trained.speech
    first_pass = _merged(speech.map(_shortfalls, trained.alignments, model=trained.model))
    if len(first_pass) < FEWEST_UTTERANCES:
        return set()
    said = speech.transcripts
    low, usual = np.quantile(list(first_pass.values()), [0.16, 0.5])
    doubtful = [key for key, shortfall in first_pass.items() if shortfall > usual + DOUBTFUL * (usual - low)]
    doubtful += [key for key in unaligned_ids(speech, trained.alignments) if key not in speech.left_out]
    models = _CrossValidation.train(*leaving_out(frozenset(doubtful), speech, trained.alignments), lang)

    by_length = sorted(first_pass, key=lambda key: len(lang.spell_out(said[key])))
    sample = by_length[:: max(len(by_length) // SAMPLE, 1)]
    # Each takes the transcript of the next shorter one, for which its audio is long enough.
    exchanged = {key: said[other] for key, other in zip(sample[1:], sample, strict=False) if said[other] != said[key]}
    if not exchanged:
        return set()
    misfits = models.misfits(speech, {key: said[key] for key in (*sample, *doubtful)})
    right = np.median([misfits[key] for key in sample])
    wrong = np.median(list(models.misfits(speech, exchanged).values()))
    if right > HOPELESS * wrong:
        fix = (
            f"Check that each is of its own recording, and not a translation; "
            f"{parameter('tiers', '--tier')} chooses another tier"
        )
        problem = "most transcripts, this one among them, don't fit their audio"
        raise InputError(f"utterance {max(sample, key=misfits.__getitem__)}", problem, fix)
    return _worst({key: (misfits[key] - right) / (wrong - right) for key in doubtful}, len(said))


def _worst(scaled: Mapping[str, float], total: int) -> set[str]:
    """The ids to leave out. `scaled` is 0 for the usual misfit and 1 for that of a wrong transcript.

    All above WRONG go. Below it, hard speech can't be told from wrong transcripts, so few go unless those are common.
    """
    has_hard_speech = sum(GOOD < value < FAIR for value in scaled.values()) > RARE * total
    limit = POOR if has_hard_speech else FAIR
    poor = sorted((key for key in scaled if scaled[key] > limit), key=scaled.__getitem__, reverse=True)
    wrong = sum(scaled[key] > WRONG for key in poor)
    return set(poor[: 2 * wrong if wrong > 2 * RARE * total else max(wrong, int(RARE * total))])


@dataclass(frozen=True, eq=False)
class _CrossValidation:
    """Triphones with one Gaussian a leaf. No utterance trained the mixtures of its own fold."""

    lang: Lang
    model: AcousticModel
    folds: Mapping[str, int]  # by id
    by_fold: Sequence[Mixtures]

    @classmethod
    def train(cls, speech: Speech, alignments: Sequence[Alignment], lang: Lang) -> "_CrossValidation":
        folds = {key: n % FOLDS for n, key in enumerate(key for shard in speech.shards for key in shard.ids)}
        by_shard = dict(zip(speech.shards, alignments, strict=True))
        speech = speech.sampled(MOST_SECONDS)
        alignments = [by_shard[shard] for shard in speech.shards]
        usual, statistics = TrainingSettings.for_speech(speech), EventStatistics.collect(speech, alignments)
        settings = replace(usual, leaves=min(usual.leaves, MOST_LEAVES))
        tree = grown(monophone_tree(lang.inventory, {}), statistics, lang.inventory, settings)
        model = single_gaussian_model(tree, statistics, lang.inventory, speech, settings)
        moments = reduce(add, speech.map(_moments_by_fold, alignments, tree=tree, folds=folds))
        rows = moments.rows.reshape(FOLDS, tree.pdf_count, -1)
        return cls(lang, model, folds, [_smoothed(Moments(rows.sum(0) - fold), model.phone_states) for fold in rows])

    def misfits(self, speech: Speech, transcripts: Mapping[str, Words]) -> dict[str, float]:
        return _merged(speech.map(self._misfits, transcripts=transcripts))

    def _misfits(self, shard: Shard, transcripts: Mapping[str, Words]) -> dict[str, float]:
        chosen, lang = [n for n, key in enumerate(shard.ids) if key in transcripts], self.lang
        if not chosen:
            return {}
        encoded = [lang.encode(transcripts[shard.ids[n]]) for n in chosen]
        graphs = compile_transcripts(self.model.hmms, lang.fst, lang.disambiguators, encoded)
        utterances, spans = shard.scorer_inputs(), shard.spans
        return {
            shard.ids[n]: self._misfit(
                shard.ids[n], transcripts[shard.ids[n]], graph, utterances[n], shard.active[spans[n]]
            )
            for n, graph in zip(chosen, graphs, strict=True)
        }

    def _misfit(self, key: str, words: Words, graph: bytes, frames: Frames, active: np.ndarray) -> float:
        """The mean shortfall of the speech. It counts for less if the speech fits far worse when played backwards,
        since an unusual voice or a noisy recording has large shortfalls in either direction.
        """
        hmms, mixtures = self.model.hmms, self.by_fold[self.folds[key]]
        scores, order = mixtures.scores(frames), np.arange(len(active))

        def aligned() -> np.ndarray:
            ordered = replace(frames, transformed=frames.transformed[order])
            return align_utterance(mixtures, hmms, self.lang, words, graph, ordered, active, BEAMS)

        if not (path := aligned()).any():
            return np.inf
        spoken = _judged(hmms.table.unit[path], active, self.model.inventory)
        order[spoken] = order[spoken][::-1]
        forwards = _shortfall(scores, hmms.table.pdf[path], spoken)
        return forwards * (forwards / _shortfall(scores[order], hmms.table.pdf[aligned()], spoken)) ** 0.5


def _smoothed(by_pdf: Moments, phone_states: np.ndarray) -> Mixtures:
    """Each leaf leans on its phone state, and an unheard phone state on all the speech."""
    by_state = by_pdf.grouped(phone_states, phone_states.max() + 1).rows
    by_state += 0.1 * by_state.sum(0) / by_pdf.occupancy.sum()
    prior = PHONE_PRIOR_FRAMES * by_state / by_state[:, :1]
    return single_gaussians(Moments(by_pdf.rows + prior[phone_states]), VARIANCE_SMOOTHING)


def _merged(parts: Iterable[dict[str, T]]) -> dict[str, T]:
    return {key: value for part in parts for key, value in part.items()}


def _shortfalls(shard: Shard, alignment: Alignment, model: AcousticModel) -> dict[str, float]:
    """Of the utterances that are aligned and have words to judge."""
    frames, leaves, results = shard.frames(), alignment.pdfs(model.tree), {}
    spoken = _judged(alignment.units, shard.active, model.inventory)
    for key, words, span in zip(shard.ids, shard.transcripts, shard.spans, strict=True):
        if alignment.aligned[span.start] and not all(map(is_garbage, words)):
            some = slice(span.start, span.stop, STRIDE)
            results[key] = _shortfall(model.mixtures.log_likelihoods(frames[some]), leaves[some], spoken[some])
    return results


def _moments_by_fold(shard: Shard, alignment: Alignment, tree: Tree, folds: Mapping[str, int]) -> Moments:
    by_frame, kept = np.repeat([folds[key] for key in shard.ids], np.diff(shard.offsets)), alignment.aligned
    groups = (by_frame * tree.pdf_count + alignment.pdfs(tree))[kept]
    return Moments.of_frames(shard.frames()[kept]).grouped(groups, FOLDS * tree.pdf_count)


def _judged(units: np.ndarray, active: np.ndarray, inventory: Inventory) -> np.ndarray:
    """The frames that are loud or lie in a word. A word with no pronunciation may be any sound, so it is left out."""
    return (active | inventory.is_speech[units]) & (units != inventory.ids.get(GARBAGE, -1))


def _shortfall(scores: np.ndarray, leaves: np.ndarray, spoken: np.ndarray) -> float:
    """The mean over the `spoken` frames. Pauses fit any transcript, so their length must not dilute it."""
    return float(shortfalls(scores, leaves)[spoken].sum() + 1e-6) / max(spoken.sum(), 1)


@dataclass(frozen=True, kw_only=True)
class Suspect(Utterance):
    """An utterance that training left out, and why."""

    reason: str

    @property
    def time(self) -> str:
        """Where it starts in its recording, as ELAN shows times."""
        minutes, milliseconds = divmod(round(1000 * self.audio.start), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def suspects_of(trained: Trained, lang: Lang, corpus: Corpus) -> tuple[Suspect, ...]:
    """In the order of the recordings. The first few are also logged."""
    reasons = reasons_left_out(trained, lang)
    left_out = sorted(corpus.subset(reasons), key=lambda each: (each.audio.path, each.audio.start))
    suspects = tuple(Suspect(**vars(each), reason=reasons[each.id].value) for each in left_out)
    if suspects:
        told = "".join(f"\n  {each.audio.path.name} at {each.time}: {each.reason}" for each in suspects[:MOST_TOLD])
        more = f"\n  and {len(suspects) - MOST_TOLD} more" * (len(suspects) > MOST_TOLD)
        log.warning("Left out %d whose transcript doesn't fit the audio:%s%s", len(suspects), told, more)
    return suspects


def write_suspects(suspects: Sequence[Suspect], model: Path) -> None:
    """Beside the folder `model`, since the list names recordings. An earlier list goes, unless it was edited."""
    ledger, model = Ledger(), model.resolve()
    path = model.with_name(f"{model.name}.suspects.tsv")
    if ledger.standing(path, None) is not Standing.FREE:
        log.warning("%s is not as xlkaldi wrote it, so it stays. Rename it to get this run's list.", path)
    elif suspects:
        ledger.write(path, None, "\ufeff" + _table(suspects))  # without the mark, Excel misreads the letters
        log.warning("They are listed in %s.", path)
    else:
        path.unlink(missing_ok=True)


def _table(suspects: Sequence[Suspect]) -> str:
    writer = csv.writer(text := StringIO(), "excel-tab")
    writer.writerow(COLUMNS)
    for each in suspects:
        audio, start = each.audio, each.audio.start or 0
        names = (_inert(str(cell)) for cell in (each.id, each.origin, audio.path))
        seconds = f"{start:.2f}", f"{start + audio.seconds:.2f}"
        writer.writerow([*names, *seconds, _inert(" ".join(each.words or ())), each.time, each.reason])
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
