"""Speakers of a folder of languages in six groups: one for the phone recognisers, one for dev, and four test folds."""

from pathlib import Path

import xlkaldi as xk

SOURCE, DEV, TESTS = 0, 1, (2, 3, 4, 5)
GROUPS = 2 + len(TESTS)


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
