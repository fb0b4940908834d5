"""Each language's training speech, checked."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.lid.identifier import NONE
from xlkaldi.lid.pieces import Piece, readable_pieces
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace

FEWEST_SECONDS, FEWEST_PIECES = 10, 3
ENOUGH_SECONDS = 60
MOST_PIECES = 1000  # over an hour; more would cost time and gain little


def by_language(corpora: Iterable[Corpus]) -> list[Corpus]:
    """A corpus for each language, in order of name."""
    parts: dict[str, list[Corpus]] = {}
    for corpus in corpora:
        if (name := clean_id(corpus.language)).lower() in ("", NONE):
            raise InputError(corpus.origin, f"a language can't be called {name!r}", "Name it with --language")
        parts.setdefault(name, []).append(corpus.readable())
    if len(parts) < 2:
        fix = "Give a folder for each language, or name each with --language. A folder of other languages will do"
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
