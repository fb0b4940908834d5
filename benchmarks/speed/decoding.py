"""One-best decoding beside `gmm-decode-faster`: the same WAV files, model and graph, and each side's own beams."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI
from benchmarks.protocol import Target, read_hypotheses
from benchmarks.speed.bench import COST_HEADINGS, Bench, Result
from benchmarks.speed.copies import target_speech
from xlkaldi.decoding.decoder import FIRST_PASS_ACTIVE, FIRST_PASS_BEAM
from xlkaldi.runtime.workspace import available_cores

OURS, KALDI = "xlkaldi transcribe", "gmm-decode-faster"
FREE_POINTS = 0.3  # of WER: a few words of dev
NARROWER = {"max_active": (1000, 700, 500, 350, 250, 150), "beam": (11, 10, 9, 8, 7, 6)}


class Beams(NamedTuple):
    beam: float = 13
    max_active: int = 2000


def narrowest(dev_wer: Callable[[Beams], float | None], best: float | None = None) -> Beams:
    """Narrows one limit and then the other, each until it costs more than FREE_POINTS over `best`, or the widest."""
    chosen = Beams()
    widest = dev_wer(chosen)
    widest = best or widest
    for name, values in NARROWER.items():
        for value in values:
            tried = chosen._replace(**{name: value})
            if widest is None or (wer := dev_wer(tried)) is None or wer > widest + FREE_POINTS:
                break
            chosen = tried
    return chosen


@dataclass(frozen=True)
class Decoding:
    """Without `adapted`, both sides search once, with the Gaussians that need no speaker transform."""

    bench: Bench
    adapted: bool

    def _recognizer(self, beams: Beams) -> xk.Recognizer:
        def train(folder: Path) -> None:
            inputs = Target(self.bench.corpora / self.bench.target).closed_inputs(self.bench.split)
            self.bench.run([*XLKALDI, "train", *inputs, "--features", "mfcc", "--out", folder / "model"], folder)

        trained = xk.Recognizer.load(self.bench.made(f"{self.bench.target}/{self.bench.split}-model", train) / "model")
        model = trained.acoustic_model if self.adapted else trained.acoustic_model.first_pass()
        return replace(trained, acoustic_model=model, settings=replace(trained.settings, **beams._asdict()))

    def _decode(self, side: str, part: str, beams: Beams, folder: Path) -> Result:
        speech, recognizer, model = target_speech(self.bench, part), self._recognizer(beams), folder / "model"
        recognizer.save(model)
        if side == OURS:
            result = self.bench.run([*XLKALDI, "transcribe", model, speech / "utterances.tsv"], folder)
        else:
            silences = np.flatnonzero(~recognizer.acoustic_model.inventory.is_speech)
            (model / "silence.csl").write_text(":".join(str(unit) for unit in silences if unit))
            first = [beams.beam * FIRST_PASS_BEAM, round(beams.max_active * FIRST_PASS_ACTIVE)] if self.adapted else []
            options = [available_cores(), 1 / recognizer.settings.lm_weight, *beams, *first]
            command = ["bash", Path(__file__).with_name("gmm_decode.sh"), model, speech / "data", folder, *options]
            result = self.bench.run(command, folder, self.bench.cap)
        shutil.rmtree(model)
        references, heard = read_hypotheses(speech / "data/text"), read_hypotheses(folder / "printed.txt")
        return replace(result, wer=xk.score(references, {key: heard.get(key, []) for key in references}).wer)

    def measured(self, side: str, part: str, beams: Beams) -> Result:
        bench, job = self.bench, "decode-adapted" if self.adapted else "decode"
        key = (job, f"{bench.target} {bench.split}", side, f"{part} {beams.beam} {beams.max_active}")
        return bench.measured(key, partial(self._decode, side, part, beams), peer=side == KALDI)


def decode(bench: Bench, adapted: bool = False) -> str:
    decoding, sweep = Decoding(bench, adapted), []

    def dev_wer(side: str, beams: Beams) -> float | None:
        result = decoding.measured(side, "dev", beams)
        sweep.append([side, *map(str, beams), result.cells()[1 if result.whole else 0], result.wer_cell()])
        return result.wer

    # One bar for both sides, so that they are timed at the same WER.
    best = min(filter(None, (decoding.measured(side, "dev", Beams()).wer for side in (KALDI, OURS))), default=None)
    chosen = {side: narrowest(partial(dev_wer, side), best) for side in (KALDI, OURS)}
    results = {side: decoding.measured(side, bench.part, beams) for side, beams in chosen.items()}
    peer, headings = results[KALDI], ["decoder", "beam", "most active"]
    rows = [
        [side, *map(str, chosen[side]), *each.cells(), each.wer_cell(), peer.times(each), peer.times(each, cpu=True)]
        for side, each in results.items()
    ]
    return "\n\n".join(
        [
            f"{bench.target}, an MFCC model of {bench.split}, {'with fMLLR' if adapted else 'one pass'}, from WAV "
            "files. The target is twice as fast, at the same WER.",
            table([*headings, *COST_HEADINGS, f"{bench.part} WER", "times as fast", "in CPU time"], rows),
            f"The beams are the narrowest within {FREE_POINTS} points of the better widest search on dev:",
            table([*headings, "CPU (s)", "dev WER"], sweep),
        ]
    )
