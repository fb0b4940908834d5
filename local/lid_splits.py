"""Parts corpora of any form into speech to train an identifier of languages on, and speech to test it on."""

import csv
import shutil
import sys
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np

from local.command import run
from local.table_form import claim_folder
from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.lid.system import speaker_folds
from xlkaldi.lid.training import by_language
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file


def prepare(folder: Path, corpora: list[Path], unknown: Path | None = None) -> None:
    """Write FOLDER/train/LANGUAGE and FOLDER/test/LANGUAGE. The language of UNKNOWN is only tested.

    A fifth or less of each language is tested: whole speakers, or if there is only one, whole recordings.
    """
    others = [Corpus.read(unknown)] if unknown else []
    languages = by_language([*map(Corpus.read, corpora), *others])
    if lone := [corpus for corpus in languages if len(corpus) < 2]:
        raise InputError(lone[0].origin, "with only one recording, none can be held out", "Add some, or cut it up")
    claim_folder(folder)
    for part in ("train", "test"):
        shutil.rmtree(folder / part, ignore_errors=True)
    for corpus in languages:
        tested = speaker_folds(corpus.utterances, np.zeros(len(corpus), int)) == 0
        _write(folder / "test" / corpus.language, compress(corpus, tested))
        if all(corpus.origin != other.origin for other in others):
            _write(folder / "train" / corpus.language, compress(corpus, ~tested))
            if len(corpus.speakers) == 1:
                print(f"{corpus.language} has one speaker, whose voice will give the language away", file=sys.stderr)


def _write(folder: Path, utterances: Iterable[Utterance]) -> None:
    with atomic_file(folder / "utterances.tsv") as partial, partial.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["id", "speaker", "audio", "start", "end", "channel"])
        for each in utterances:
            span = (None, None) if (audio := each.audio).end is None else (audio.start, audio.end)
            table.writerow([each.id, each.speaker, audio.path.absolute(), *span, audio.channel])


if __name__ == "__main__":
    run(prepare)
