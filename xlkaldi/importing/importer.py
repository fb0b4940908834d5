"""`import_source`: from a model that another tool trained to a source."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.acoustic.hmm.inventory import Inventory, Unit
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.importing.foreign_model import ForeignModel, Parameters, read_vector, without_position
from xlkaldi.importing.kaldi_folder import read_kaldi_folder
from xlkaldi.importing.mfa_model import is_mfa_model, read_mfa_model
from xlkaldi.importing.model_files import MODEL, ModelFiles
from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_files import LanguageStatistics

TRACE_OF_A_FRAME = 1e-3

KALDI_COUNTS, MFA_COUNTS = "final.occs", "phone_pdf.counts"
ASSUMED_FRAMES_A_GAUSSIAN = 50


def import_source(
    model: str | Path,
    out: str | Path,
    *,
    conf: str | Path | None = None,
    lang: str | Path | None = None,
    alphabet: str | None = None,
    language: str | None = None,
) -> Source:
    """Make a source in `out` of a Kaldi `exp` folder, or of a Montreal Forced Aligner model's zip or folder.

    A Kaldi model may need its `conf`, an mfcc.conf or plp.conf, and its `lang` folder. `alphabet` is that of
    the phone names: ipa, arpabet, xsampa or opaque.
    """
    Alphabet.named(alphabet or "ipa")
    SOURCE_FOLDER.check_writable(Path(out))
    files = ModelFiles.open(Path(model))
    if not is_mfa_model(files):
        foreign = read_kaldi_folder(files, Path(conf) if conf else None, Path(lang) if lang else None)
    elif conf or lang:
        raise InputError(
            parameter("conf") if conf else parameter("lang"), f"{model} records this itself", "Leave the option out"
        )
    else:
        foreign = read_mfa_model(files)
    frames = read_frames(files, foreign.parameters, foreign.phones.names)
    units = foreign.phones.units(alphabet or foreign.alphabet)
    converted = _acoustic_model(foreign, units, frames)
    statistics = _statistics(converted, foreign.parameters.states, frames)
    with SOURCE_FOLDER.writing(Path(out)) as folder:
        source = Source(converted, (language or foreign.language,), statistics, None, folder)
        if not source.spoken_seconds:
            raise InputError(foreign.phones.place, "the model has heard only silences and noises", "Give another")
        source.write_parameters()
    return Source.read(out)


def _acoustic_model(foreign: ForeignModel, units: tuple[Unit, ...], frames: np.ndarray) -> AcousticModel:
    parameters, phones = foreign.parameters, foreign.phones
    space, offset = foreign.context.space(foreign.front_end)

    def shifted(mixtures: Mixtures) -> Mixtures:
        """A feature space has no offset, and moving the means back by it changes no likelihood."""
        return replace(mixtures, means=mixtures.means - offset)

    # With no model for the first pass, Kaldi too uses the adapted one.
    unadapted = parameters.unadapted or (parameters.mixtures if foreign.speaker_adaptive else None)
    ids = _highest_occupancy_first(units, np.bincount(parameters.states[:, 0], frames), phones.nonspeech)
    topology = re.sub(
        r"(?<=<ForPhones>)[^<]*",
        lambda found: f" {' '.join(map(str, sorted(ids[int(n)] for n in found[0].split())))} ",
        parameters.topology,
    )
    return AcousticModel.assemble(
        space,
        Inventory(units, topology, phones.nonspeech, phones.silence),
        parameters.tree.with_unit_ids(ids),
        shifted(parameters.mixtures),
        np.bincount(parameters.states[:, 2], frames),
        unadapted and shifted(unadapted),
    )


def _highest_occupancy_first(units: Sequence[Unit], frames: np.ndarray, nonspeech: frozenset[int]) -> dict[int, int]:
    """New ids by old. Names such as AA0 and AA1 become one unit, and the lowest of its ids is the one ported."""
    alike: dict[Unit, list[int]] = {}
    for n, unit in enumerate(units, 1):
        if n not in nonspeech:
            alike.setdefault(unit, []).append(n)
    ids = {n: n for n in range(len(units) + 1)}
    for group in alike.values():
        ids |= zip(sorted(group, key=lambda n: -frames[n]), group, strict=True)
    return ids


def _statistics(model: AcousticModel, states: np.ndarray, frames: np.ndarray) -> LanguageStatistics:
    """Each phone state's Gaussians merged by occupancy. A model doesn't record which triphones it was trained on."""
    mixtures, phones = model.mixtures, model.inventory.phone_numbers[states[:, 0]]
    by_pdf = mixtures.sum_by_pdf(Moments.of_gaussians(mixtures.weights, mixtures.means, mixtures.variances).rows)
    # A phone that can be ported needs a Gaussian for every state, even for one that training always skipped.
    needed = (np.bincount(phones, frames) > 0)[phones] | ~model.inventory.is_speech[states[:, 0]]
    labels = np.column_stack([np.zeros_like(phones), phones, states[:, 1]])[needed].astype(np.int16)
    monophones, rows = np.unique(labels, axis=0, return_inverse=True)
    shares = np.maximum(frames, TRACE_OF_A_FRAME)[needed, None] * by_pdf[states[needed, 2]]
    moments = Moments(shares).grouped(rows.ravel(), len(monophones))
    return LanguageStatistics(np.zeros((0, 5), np.int16), np.zeros(0), monophones, moments)


def read_frames(files: ModelFiles, parameters: Parameters, names: Sequence[str]) -> np.ndarray:
    """A count for each row of `parameters.states`. Rows share evenly a count that covers several."""
    leaves = parameters.states[:, 2]
    if MFA_COUNTS in files and (frames := _from_mfa_counts(files, parameters, names)).any():
        return frames
    if KALDI_COUNTS in files:
        by_pdf = read_vector(files, KALDI_COUNTS)
        if len(by_pdf) != parameters.tree.pdf_count or by_pdf.min() < 0 or not by_pdf.any():
            raise _misfit(files, KALDI_COUNTS)
    else:
        log.warning("%s has no counts of its training frames, so they are guessed from its size.", files.path)
        by_pdf = ASSUMED_FRAMES_A_GAUSSIAN * parameters.mixtures.sizes
    return (by_pdf / np.bincount(leaves))[leaves]


def _from_mfa_counts(files: ModelFiles, parameters: Parameters, names: Sequence[str]) -> np.ndarray:
    stored = files.json(MFA_COUNTS)
    try:
        counts = {(name, int(leaf)): float(n) for name, by_pdf in stored.items() for leaf, n in by_pdf.items()}
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise _misfit(files, MFA_COUNTS) from None
    listed = ["", *(name if name in stored else without_position(name)[0] for name in names)]
    rows = [(listed[unit], leaf) for unit, _, leaf in parameters.states.tolist()]
    sharers, table = Counter(rows), parameters.hmms.table
    if not all(key in sharers and 0 <= count < math.inf for key, count in counts.items()):
        raise _misfit(files, MFA_COUNTS)
    # MFA adds a frame for every transition, which would make untrained phones look trained.
    added = Counter(zip(map(listed.__getitem__, table.unit.tolist()), table.pdf.tolist(), strict=True))
    return np.array([max(counts.get(row, 0) - added[row], 0) / sharers[row] for row in rows])


def _misfit(files: ModelFiles, name: str) -> InputError:
    problem = f"these are not the counts of the states of {MODEL}"
    return InputError(files.place(name), problem, "Take both from one stage, or remove this one")
