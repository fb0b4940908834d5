"""The source for a target: every language but its own, built once for all the targets that share it."""

from collections.abc import Sequence
from pathlib import Path

import xlkaldi as xk
from benchmarks.cells import digest
from xlkaldi.features.request import is_narrowband
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log

Language = tuple[xk.Corpus, xk.Lexicon]


def other_languages(target: xk.Corpus, languages: Sequence[Language], aliases: Sequence[str]) -> list[Language]:
    """Each of `aliases` joins names of one language with "=", as in "czech=cs"."""
    names = {target.language.casefold()}
    for group in [set(alias.casefold().split("=")) for alias in aliases] * len(aliases):
        names |= group if group & names else set()
    others = []
    for corpus, lexicon in sorted(languages, key=lambda language: language[0].language):
        if corpus.language.casefold() in names or corpus.folder.samefile(target.folder):
            log.info("Left %s out of the source for %s, as the same language", corpus.origin, target.language)
        else:
            others.append((corpus, lexicon))
    if not others:
        raise InputError(target.origin, "every source corpus is of this language", "Give others after --from")
    return others


def band_of(target: xk.Corpus, languages: Sequence[Language]) -> str:
    """As `port` chooses: the telephone band if either side lacks the rest."""
    narrow = is_narrowband(target) or is_narrowband(each for corpus, _ in languages for each in corpus)
    return "telephone" if narrow else "wide"


def source_folder(work: Path, languages: Sequence[Language], features: str, band: str, seed: int) -> Path:
    return work / "sources" / f"{features}-{band}-{seed}-{digest(languages)}"
