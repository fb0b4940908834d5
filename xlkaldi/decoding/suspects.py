"""The training utterances that were left out, and their list for the user."""

import csv
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from xlkaldi.acoustic.aligner import report_unaligned, unaligned_ids
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.formats.ledger import Ledger, Standing
from xlkaldi.runtime.progress import log

COLUMNS = "id", "place", "audio", "start", "end", "transcript"


def suspects_of(trained: Trained, corpus: Corpus) -> tuple[Utterance, ...]:
    ids = unaligned_ids(trained.speech, trained.alignments)
    report_unaligned(ids)
    return corpus.subset(ids).utterances if ids else ()


def write_suspects(suspects: Sequence[Utterance], model: Path) -> None:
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


def _table(suspects: Sequence[Utterance]) -> str:
    writer = csv.writer(text := StringIO(), "excel-tab")
    writer.writerow(COLUMNS)
    for each in suspects:
        audio, start = each.audio, each.audio.start or 0
        names = (_inert(str(cell)) for cell in (each.id, each.origin, audio.path))
        writer.writerow([*names, f"{start:.2f}", f"{start + audio.seconds:.2f}", _inert(" ".join(each.words or ()))])
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
