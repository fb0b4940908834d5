"""What `source build` costs on many hours of speech, made by repeating and perturbing a few corpora."""

import argparse
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path

import numpy as np
import soundfile
import soxr

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI, cold_cache, run_logged
from xlkaldi.runtime.running import run

RATE = 16000
SPEEDS, GAINS, NOISE = (0.9, 1.1), (0.4, 1.0), 3e-4
HEADINGS = ["hours", "wall s", "CPU s", "CPU s an hour", "peak memory GB", "peak scratch GB", "source GB"]


def repeat(corpus: xk.Corpus, times: float, out: Path, random: np.random.Generator) -> float:
    """Write `times` copies in the table form, and give their seconds. In each, a speaker has a new name and voice."""
    (out / "audio").mkdir(parents=True)
    shutil.copy(corpus.folder / "lexicon.txt", out)
    speakers = sorted({each.speaker for each in corpus})
    ranks = dict(zip(speakers, random.permutation(len(speakers)), strict=True))
    lows, highs = zip(SPEEDS, GAINS, strict=True)
    voices = {key: random.uniform(lows, highs, (ceil(times), 2)) for key in speakers}
    rows, spare, seconds = ["id\tspeaker\taudio\ttext"], times % 1 * corpus.seconds, 0.0
    for each in sorted(corpus, key=lambda each: ranks[each.speaker]):
        samples = each.audio.read(RATE)
        noise = NOISE * random.standard_normal(2 * len(samples), np.float32)
        copies = int(times) + (spare > each.audio.seconds / 2)
        spare -= each.audio.seconds
        for copy, (speed, gain) in enumerate(voices[each.speaker][:copies].tolist()):
            changed = gain * soxr.resample(samples, RATE * speed, RATE, "QQ")
            changed += np.roll(noise, random.integers(len(noise)))[: len(changed)]
            name = f"audio/{len(rows)}.wav"
            soundfile.write(out / name, (changed.clip(-1, 1) * 32767).astype(np.int16), RATE)
            rows.append(f"{copy}-{each.id}\t{copy}-{each.speaker}\t{name}\t{' '.join(each.words or ())}")
            seconds += len(changed) / RATE
    (out / "utterances.tsv").write_text("\n".join(rows) + "\n", "utf-8")
    return seconds


def folder_bytes(folder: Path) -> int:
    """Links are not followed, and files may vanish meanwhile."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total


@contextmanager
def watched(folder: Path) -> Iterator[list[int]]:
    """Yield a list that gains the folder's size every two seconds."""
    sizes, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(2):
            sizes.append(folder_bytes(folder))

    with ThreadPoolExecutor(1) as watcher:
        watcher.submit(watch)
        try:
            yield sizes
        finally:
            done.set()


def measure(corpora: Sequence[xk.Corpus], hours: float, features: str, work: Path, out: Path) -> list[str]:
    """A row under `HEADINGS`, from a cache with no features."""
    times, random = 3600 * hours / sum(corpus.seconds for corpus in corpora), np.random.default_rng(0)
    folders = [work / "corpora" / corpus.language for corpus in corpora]
    hours = sum(repeat(corpus, times, folder, random) for corpus, folder in zip(corpora, folders, strict=True)) / 3600
    command = [*XLKALDI, "source", "build", *folders, "--features", features, "--out", out]
    with cold_cache(work) as cache, watched(cache) as sizes:
        cost = run_logged(command, out.with_suffix(".txt"), {"XLKALDI_CACHE": str(cache)})
    seconds = cost.seconds, cost.cpu_seconds, cost.cpu_seconds / hours
    space = cost.peak_bytes, max(sizes), folder_bytes(out)
    return [f"{hours:.1f}", *(f"{each:.0f}" for each in seconds), *(f"{each / 1e9:.2f}" for each in space)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="each with its lexicon.txt")
    parser.add_argument("--hours", type=float, nargs="+", default=[4, 40])
    parser.add_argument("--features", default="mfcc")
    parser.add_argument("--work", type=Path, help="where the audio goes for the time being: 115 MB an hour")
    parser.add_argument("--keep", type=Path, help="a folder for the sources and their logs")
    options = parser.parse_args()
    corpora, rows = [xk.Corpus.read(folder) for folder in options.corpora], []
    for hours in options.hours:
        with tempfile.TemporaryDirectory(dir=options.work) as work:
            out = (options.keep or Path(work)).absolute() / f"source-{round(60 * hours)}-min"
            rows.append(measure(corpora, hours, options.features, Path(work).absolute(), out))
    print(table(HEADINGS, rows))


if __name__ == "__main__":
    run(main)
