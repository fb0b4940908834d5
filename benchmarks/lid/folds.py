"""Speakers of a folder of languages in six groups: one for the phone recognisers, one for dev, and four test folds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError

SOURCE, DEV, TESTS = 0, 1, (2, 3, 4, 5)
GROUPS = 2 + len(TESTS)
PARTS = {"dev": (DEV,), "test": TESTS}


def speaker_groups(corpus: xk.Corpus) -> list[xk.Corpus]:
    """Of about equal length: each speaker, from the longest heard down, joins the shortest group."""
    seconds = dict.fromkeys(corpus.speakers, 0.0)
    for each in corpus:
        seconds[each.speaker] += each.audio.seconds
    totals, group_of = [0.0] * GROUPS, {}
    for speaker in sorted(seconds, key=lambda name: (-seconds[name], name)):
        group_of[speaker] = group = totals.index(min(totals))
        totals[group] += seconds[speaker]
    return [corpus.subset(each.id for each in corpus if group_of[each.speaker] == n) for n in range(GROUPS)]


def read_groups(world: Path) -> dict[str, list[xk.Corpus]]:
    """By language."""
    return {
        folder.name: speaker_groups(xk.Corpus.read(folder)) for folder in sorted(world.iterdir()) if folder.is_dir()
    }


def build_source(world: Path, groups: dict[str, list[xk.Corpus]], out: Path) -> xk.Source:
    languages = [(each[SOURCE], xk.Lexicon.read(world / name / "lexicon.txt")) for name, each in groups.items()]
    return xk.build_source(languages, out, features="mfcc")


@dataclass(frozen=True)
class Fold:
    """One group's speech to test on, and all other speech to train on, with a corpus for each language."""

    group: int
    train: list[xk.Corpus]
    test: list[xk.Corpus]

    @classmethod
    def of(cls, groups: dict[str, list[xk.Corpus]], group: int) -> "Fold":
        train = []
        for name, corpora in groups.items():
            if not corpora[group]:
                raise InputError(corpora[0].origin, "has too few speakers", f"Give each language {GROUPS} or more")
            others = [each for n, corpus in enumerate(corpora) if n != group for each in corpus]
            train.append(xk.Corpus(sorted(others, key=lambda each: each.id), name, corpora[0].origin))
        return cls(group, train, [corpora[group] for corpora in groups.values()])

    def name(self, *settings: object) -> str:
        """For stored results: it changes with the clips, and with `settings`."""
        ids = [(corpus.language, [each.id for each in corpus]) for corpus in (*self.train, *self.test)]
        return f"group{self.group}-{hashlib.sha256(repr((ids, settings)).encode()).hexdigest()[:8]}"
