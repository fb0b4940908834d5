"""Whether `pron` finds planted mistakes in a lexicon. Run as `python -m benchmarks.pron_control`.

One phone is corrupted in each of some common syllables, in every word, and the model is trained on that lexicon.
A syllable counts as restored if it is right again in 95% of its words, and as changed if it is wrong in any.
"""

from argparse import ArgumentParser
from itertools import chain
from pathlib import Path
from statistics import fmean

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.material import Material, read_language
from benchmarks.pron_corruption import Corruption, training_of
from xlkaldi.runtime.running import run

RESTORED_SHARE = 0.95  # a word may be held back by another syllable's mistake, as a homophone
HEADINGS = (
    "corpus",
    "seed",
    "restored",
    "in every word",
    "unseen words right",
    "right ones changed",
    "of those searched",
)


def control(target: Material, minutes: int, count: int, seed: int, merging: bool, features: str | None) -> list[str]:
    corpus, dev = training_of(target, minutes), target.splits["dev"]
    corruption = Corruption.draw(target.lexicon, corpus.sentences, count, seed, merging)
    revision = xk.search_pronunciations(corpus, corruption.lexicon, dev=dev, features=features)
    outcomes, seen = corruption.outcomes(revision.lexicon), set(chain(*corpus.sentences, *dev.sentences))
    faulty = [syllable for syllable, words in outcomes.items() if not all(words.values())]
    unseen = [right for each in corruption.wrong for word, right in outcomes[each].items() if word not in seen]
    right = outcomes.keys() - corruption.wrong.keys()
    changed, searched = right.intersection(faulty), right.intersection(revision.searched)
    for syllable in faulty:
        _explain(syllable, corruption.wrong.get(syllable, syllable), outcomes[syllable], revision)
    return [
        corpus.language,
        str(seed),
        _share(sum(fmean(outcomes[each].values()) >= RESTORED_SHARE for each in corruption.wrong), count),
        _share(len(corruption.wrong.keys() - faulty), count),
        _share(sum(unseen), len(unseen)),
        _share(len(changed), len(right)),
        _share(len(changed & searched), len(searched)),
    ]


def _explain(syllable: tuple[str, ...], given: tuple[str, ...], words: dict[str, bool], revision: xk.Revision) -> None:
    found = [" ".join(change.new) for rule in revision.rules for change in rule.changes if change.syllable == given]
    fate = f"became {', '.join(found)}" if found else "was kept" if given in revision.searched else "was not searched"
    wrong = f"wrong in {len(words) - sum(words.values())} of {len(words)} words"
    print(f"{' '.join(syllable)}, given as {' '.join(given)}, {fate}: {wrong}", flush=True)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "there are none"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.pron_control", description=__doc__)
    add = parser.add_argument
    add("targets", type=Path, nargs="+", help="corpora with their lexicons")
    add("--minutes", type=int, default=15, help="of training speech")
    add("--count", type=int, default=20, help="syllables to corrupt")
    add("--seeds", type=int, nargs="+", default=[2, 3, 4], help="of the corruptions; 0 and 1 served development")
    add("--merging", action="store_true", help="let a corrupted syllable fall together with a rarer right one")
    add("--features", help="as for `pron`")
    chosen = parser.parse_args()
    rows = [
        control(target, chosen.minutes, chosen.count, seed, chosen.merging, chosen.features)
        for target in [Material(*read_language(path)) for path in chosen.targets]
        for seed in chosen.seeds
    ]
    print(f"\n{table(HEADINGS, rows)}")


if __name__ == "__main__":
    run(main)
