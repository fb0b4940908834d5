"""The default identifier as users get it: languages that it lacks, a language that no encoder lists, and speed."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import xlkaldi as xk
from benchmarks.lid.conditions import in_condition, runs
from benchmarks.lid.folds import Fold
from benchmarks.lid.scores import Scores
from benchmarks.lid.tables import share
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI, cold_cache, run_logged
from xlkaldi.lid.evaluation import evaluate
from xlkaldi.lid.identifier import DEFAULT_SYSTEMS, NONE, Identifier
from xlkaldi.lid.training import train
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.workspace import available_cores

LEFT_OUT = 4  # one language in so many; over the test folds, each is left out once


def open_set(folds: Sequence[Fold], conditions: Sequence[str], scores: Scores) -> str:
    counts: dict[str, Counter] = defaultdict(Counter)
    for fold in folds:
        kept = [corpus for n, corpus in enumerate(fold.train) if (n - fold.group) % LEFT_OUT]
        for condition, result in _evaluated(Fold(fold.group, kept, fold.test), conditions, scores).items():
            for spoken, row in result["confusions"].items():
                kind = "known" if spoken in row else "other"
                counts[condition].update(
                    {kind: sum(row.values()), f"{kind} none": row[NONE], "right": row.get(spoken, 0)}
                )
    rows = [
        [
            condition,
            *(
                share(c[part], c[whole])
                for part, whole in (("other none", "other"), ("known none", "known"), ("right", "known"))
            ),
        ]
        for condition, c in counts.items()
    ]
    headings = ["clips", "other languages answered none", "known languages answered none", "known languages right"]
    return f"In each fold, one language in {LEFT_OUT} is left out of training.\n\n{table(headings, rows)}"


def added_language(folder: Path, part: str, folds: Sequence[Fold], conditions: Sequence[str], scores: Scores) -> str:
    """Each fold holds out one of the corpus's speakers, and tests on that speaker's clips in the split `part`."""
    heard, unheard = (xk.Corpus.read(folder, split=split) for split in ("train", part))
    rows = []
    for fold, speaker in zip(folds, unheard.speakers, strict=False):
        others = [heard.spoken_by(each) for each in heard.speakers if each != speaker]
        seconds = median(corpus.seconds for corpus in fold.train) / len(others)
        training = heard.subset(id for corpus in others for id in _some(corpus, seconds))
        test = unheard.subset(_some(unheard.spoken_by(speaker), median(corpus.seconds for corpus in fold.test)))
        larger = Fold(fold.group, [*fold.train, training], [*fold.test, test])
        for condition, result in _evaluated(larger, conditions, scores).items():
            own = result["confusions"].get(name := heard.language, {})
            rest = [row for spoken, row in result["confusions"].items() if spoken != name]
            clips, taken = sum(own.values()), sum(row[name] for row in rest)
            shares = share(own.get(name, 0), clips), share(own.get(NONE, 0), clips)
            rows.append(
                [speaker, f"{training.seconds / 60:.1f}", condition, *shares, share(taken, result["clips"] - clips)]
            )
    headings = ["speaker held out", "minutes of training", "clips", "found", "answered none", "others taken for it"]
    note = f"{heard.language} is one more language. It comes from another corpus, so its channel helps to give it away."
    return f"{note}\n\n{table(headings, rows)}"


def speed(fold: Fold, scores: Scores) -> str:
    """The whole command, from its start to its end, on the fold's single clips."""
    _identifier(fold, scores).save(folder := scores.work / "speed" / "identifier")
    paths = list(dict.fromkeys(each.audio.path.absolute() for corpus in fold.test for each in corpus))
    listing = folder.with_name("utterances.tsv")
    listing.write_text("id\taudio\n" + "".join(f"{n}\t{path}\n" for n, path in enumerate(paths)), "utf-8")
    with cold_cache(folder.parent) as cache:
        command = [*XLKALDI, "lid", "identify", folder, listing]
        cost = run_logged(command, folder.with_name("answers.tsv"), {"XLKALDI_CACHE": str(cache)})
    seconds = xk.Corpus.read(listing).seconds
    return (
        f"`xlkaldi lid identify` took {cost.seconds:.1f} s for {seconds / 60:.1f} minutes in {len(paths)} files, "
        f"with no cached features: {seconds / cost.seconds:.1f} times faster than real time "
        f"on {available_cores()} cores, in {cost.peak_bytes / 1e6:.0f} MB."
    )


def _identifier(fold: Fold, scores: Scores) -> Identifier:
    setup = scores.setup(DEFAULT_SYSTEMS)
    return train(fold.train, source=setup.source, features=setup.features, layer=setup.layer, seed=setup.seed)


def _evaluated(fold: Fold, conditions: Sequence[str], scores: Scores) -> dict[str, dict]:
    """What `lid evaluate --json` gives, in each condition that has clips."""
    identifier, results = None, {}
    for condition in conditions:
        joined = [(each, in_condition(each.utterances, condition, scores.work / "joined")) for each in fold.test]
        if not (corpora := [xk.Corpus(clips, each.language, each.origin) for each, clips in joined if clips]):
            continue
        if not (path := scores.path("default", fold, f"{condition}.json")).exists():
            identifier = identifier or _identifier(fold, scores)
            with atomic_file(path) as partial:
                partial.write_text(json.dumps(evaluate(identifier, corpora).to_json()))
        results[condition] = json.loads(path.read_text())
    return results


def _some(corpus: xk.Corpus, seconds: float) -> list[str]:
    """The ids of a seeded sample of about this length, or all there are."""
    mixed = random.Random(0).sample(corpus.utterances, len(corpus))
    return [mixed[n].id for n in next(runs([each.audio.seconds for each in mixed], seconds), range(len(mixed)))]
