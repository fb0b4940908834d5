"""The targets on a target corpus: audio to transcripts, training beside `mfa train`, starting, and the second core."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.markdown import table
from benchmarks.processes import XLKALDI
from benchmarks.protocol import Target, read_hypotheses
from benchmarks.speed.baseline import baseline
from benchmarks.speed.bench import COST_HEADINGS, Bench, Result
from benchmarks.speed.copies import target_speech
from xlkaldi.corpus import Corpus
from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.workspace import available_cores
from xlkaldi.scoring import score

TRAIN, PORT = "train --features mfcc", "port"
SHORT_SECONDS = 4
REPEATS = 3


def _target(bench: Bench) -> Target:
    return Target(bench.corpora / bench.target)


def _key(bench: Bench, *names: object) -> tuple[object, ...]:
    return ("targets", f"{bench.target} {bench.split}", *names)


def _training(bench: Bench, system: str, jobs: int) -> Result:
    def measure(folder: Path) -> Result:
        inputs = _target(bench).closed_inputs(bench.split)
        return bench.run([*XLKALDI, *system.split(), *inputs, "--jobs", jobs, "--out", folder / "model"], folder)

    return bench.measured(_key(bench, system, jobs), measure)


def _model(bench: Bench, system: str) -> Path:
    if not _training(bench, system, available_cores()).whole:
        raise XlkaldiError(f"`{system}` made no model.")
    return bench.folder(_key(bench, system, available_cores())) / "model"


def _transcribing(bench: Bench, system: str, jobs: int) -> Result:
    def measure(folder: Path) -> Result:
        command = [*XLKALDI, "transcribe", _model(bench, system), _target(bench).split(bench.part), "--jobs", jobs]
        result, references = bench.run(command, folder), _target(bench).references(bench.part)
        return replace(result, wer=score(references, read_hypotheses(folder / "printed.txt")).wer)

    return bench.measured(_key(bench, system, f"{bench.part} {jobs}"), measure)


def _baseline(bench: Bench, part: str) -> Result:
    return baseline(bench, bench.target, lambda: _target(bench).folder, bench.split, part)


def transcripts(bench: Bench) -> str:
    cores, trainings, wholes = available_cores(), {}, {}
    for system in (TRAIN, PORT):
        trainings[system] = _training(bench, system, cores)
        wholes[system] = trainings[system].then(_transcribing(bench, system, cores))
    peer, peer_training = _baseline(bench, "whole"), _baseline(bench, "training")
    rows = [["Kaldi's scripts, SAT", *peer.cells(), peer.wer_cell(), "", "", peer_training.cells()[0], ""]]
    for (system, whole), goal in zip(wholes.items(), ("4", "2.5"), strict=True):
        training = [trainings[system].cells()[0], peer_training.times(trainings[system])]
        rows.append([f"`{system}`", *whole.cells(), whole.wer_cell(), peer.times(whole), goal, *training])
    headings = ["system", *COST_HEADINGS, "WER", "times as fast", "target", "training (s)", "times as fast"]
    return (
        f"{bench.target}, from the audio of {bench.split} to transcripts of {bench.part}, closed vocabulary. The "
        "baseline's are always of test. Training is all the work before that speech: features, models, the graph and "
        f"decoding dev. With MFCC its target is 4 times too.\n\n{table(headings, rows)}"
    )


def mfa_training(bench: Bench) -> str:
    def measure(folder: Path) -> Result:
        mfa, speech = bench.given("mfa"), target_speech(bench, bench.split) / "audio"
        command = [mfa, "train", speech, _target(bench).lexicon, folder / "model.zip", "-j", available_cores()]
        return bench.run(command, folder, bench.cap)

    ours, peer = _training(bench, TRAIN, available_cores()), bench.measured(_key(bench, "mfa"), measure, peer=True)
    rows = [["`mfa train`", *peer.cells(), "", ""], [f"`{TRAIN}`", *ours.cells(), peer.times(ours), "4"]]
    return f"{bench.target}, {bench.split}.\n\n{table(['system', *COST_HEADINGS, 'times as fast', 'target'], rows)}"


def start(bench: Bench) -> str:
    def median(command: Sequence[object], folder: Path) -> Result:
        runs = [bench.run([*XLKALDI, *command], folder) for _ in range(REPEATS)]
        return sorted(runs, key=lambda run: run.seconds)[REPEATS // 2]

    def one_file(system: str) -> Result:
        def measure(folder: Path) -> Result:
            files = [each.audio for each in Corpus.read(_target(bench).split("dev"))]
            short = min(files, key=lambda audio: abs(audio.seconds - SHORT_SECONDS))
            return median(["transcribe", _model(bench, system), short.path], folder)

        return bench.measured(_key(bench, system, "one file"), measure)

    rows = [["`--help`", *bench.measured(["help"], lambda folder: median(["--help"], folder)).cells(), "0.3"]]
    rows += [[f"`transcribe`, the model of `{system}`", *one_file(system).cells(), "2"] for system in (TRAIN, PORT)]
    return (
        f"The median of {REPEATS} runs. The file lasts about {SHORT_SECONDS} s.\n\n"
        f"{table(['command', *COST_HEADINGS, 'target (s)'], rows)}"
    )


def cores(bench: Bench) -> str:
    rows = []
    for system in (TRAIN, PORT):
        for name, timed in ((f"`{system}`", _training), ("`transcribe` with its model", _transcribing)):
            two, one = timed(bench, system, 2), timed(bench, system, 1)
            rows.append([name, *one.cells(), *two.cells(), one.times(two), "1.7"])
    headings = [f"`--jobs {jobs}`: {heading}" for jobs in (1, 2) for heading in COST_HEADINGS]
    return f"{bench.target}, {bench.split}.\n\n{table(['command', *headings, 'times as fast', 'target'], rows)}"
