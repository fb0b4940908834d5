"""The training utterances that were left out, and their list for the user."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from xlkaldi.acoustic.misfits import reasons_left_out
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.lang.lang import Lang
from xlkaldi.runtime.ledger import Ledger, Standing
from xlkaldi.runtime.progress import log

COLUMNS = "id", "place", "audio", "start", "end", "transcript", "time", "reason"
MOST_TOLD = 3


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
