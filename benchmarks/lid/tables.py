"""The benchmark's tables. `results` has each system's or fusion's, by condition."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from benchmarks.lid import published
from benchmarks.lid.results import Result
from benchmarks.markdown import table
from xlkaldi.lid import metrics
from xlkaldi.report.plots import det_plot

MEASURES = {"accuracy": metrics.accuracy, "EER": metrics.equal_error_rate, "Cavg": metrics.average_cost}

Results = Mapping[str, Mapping[str, Result]]


def overview(results: Results) -> str:
    first = next(iter(results.values()))
    sizes = [
        f"{name}: {len(each.labels)} clips of {each.lengths.mean():.1f} s on average" for name, each in first.items()
    ]
    headings = [f"{condition}: {measure}" for condition in first for measure in MEASURES]
    rows = []
    for name, by_condition in results.items():
        ours = [f"{result.percent(measure):.1f}" for result in by_condition.values() for measure in MEASURES.values()]
        theirs = [f"{' / '.join(map(str, eers))} (Table {n})" for n, eers in published.EERS.get(name, {}).items()]
        rows.append([name, *ours, "; ".join(theirs)])
    figures = table(["system", *headings, "the thesis's EER at 3 / 10 / 30 s"], rows)
    return f"In percent. {'; '.join(sizes)}.\n\n{figures}\n\n{published.CAVEAT}"


def headlines(results: Results) -> str:
    def cells(result: Result) -> Iterator[str]:
        for measure in (metrics.accuracy, metrics.equal_error_rate):
            low, high = result.interval(partial(result.percent, measure))
            yield f"{result.percent(measure):.2f} ({low:.2f} to {high:.2f})"

    rows = [
        [name, condition, *cells(each), f"{each.percent(metrics.calibration_error):.1f}"]
        for name, by_condition in results.items()
        for condition, each in by_condition.items()
    ]
    note = "With 95% intervals, from resampling speakers, or for joined clips the languages of each fold."
    return f"{note}\n\n{table(['system', 'clips', 'accuracy', 'EER', 'calibration error'], rows)}"


def gains(results: Results, fusions: Mapping[str, Sequence[str]]) -> str:
    """The best member is the best on these very clips, which favours it."""
    rows = []
    for name, members in fusions.items():
        for condition, fusion in results[name].items():
            best = min(members, key=lambda member: results[member][condition].percent(metrics.equal_error_rate))
            gain = partial(_gain, fusion, results[best][condition])
            low, high = fusion.interval(gain)
            interval = "too few errors for an interval" if np.isnan(low) else f"{low:.0f} to {high:.0f}"
            rows.append([name, condition, best, "" if np.isnan(gain()) else f"{gain():.0f}% ({interval})"])
    return table(["fusion", "clips", "best member", "fall in EER, relative"], rows)


def one_language(results: Results, label: int) -> str:
    rows = []
    for name, by_condition in results.items():
        for condition, each in by_condition.items():
            own, taken = each.labels == label, each.log_probabilities.argmax(axis=1) == label
            found = metrics.correct(each.log_probabilities, each.labels)[own]
            rows.append([name, condition, share(found.sum(), own.sum()), share(taken[~own].sum(), (~own).sum())])
    return table(["system", "clips", "found", "others taken for it"], rows)


def beside_whisper(default: Result, languages: Sequence[str], answers: Mapping[str, Mapping[str, float]]) -> str:
    """Accuracy on those of the single clips that Whisper has answered."""
    names = [f"{languages[label]}/{id}" for label, id in zip(default.labels, default.ids, strict=True)]
    if not (sampled := [n for n, name in enumerate(names) if name in answers]):
        return "Whisper has answered none of these clips; see `python -m benchmarks.lid.whisper --help`."
    columns = list(dict.fromkeys([*languages, *answers[names[sampled[0]]]]))
    whisper = np.array([[answers[names[n]].get(each, -np.inf) for each in columns] for n in sampled])
    ours, labels = default.log_probabilities[sampled], default.labels[sampled]
    listed = np.isfinite(whisper[0, : len(languages)])
    systems = {
        "Whisper, among all its languages": whisper,
        f"Whisper, among the {listed.sum()} of ours that it lists": whisper[:, : len(languages)],
        f"default, among the same {listed.sum()}": np.where(listed, ours, -np.inf),
        f"default, among all {len(languages)}": ours,
    }
    rows = []
    for name, logs in systems.items():
        right = metrics.correct(logs, labels)
        rows.append([name, *(share(part.sum(), len(part)) for part in (right[listed[labels]], right))])
    return table(["system", "clips in languages that Whisper lists", "all sampled clips"], rows)


def det_curves(results: Results) -> str:
    return det_plot(
        {
            condition: {name: metrics.det_points(*each[condition][:2]) for name, each in results.items()}
            for condition in next(iter(results.values()))
        }
    )


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}% of {whole}" if whole else ""


def _gain(fusion: Result, member: Result, rows: np.ndarray | slice = slice(None)) -> float:
    after, before = (each.percent(metrics.equal_error_rate, rows) for each in (fusion, member))
    return 100 * (before - after) / before if before else float("nan")
