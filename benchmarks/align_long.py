"""Aligning utterances joined into one recording, beside the same ones apart. Run as `python -m benchmarks.align_long`.

One utterance in twenty is left out of the transcript, and one in twenty out of the audio.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI, run_logged
from xlkaldi.decoding.transcript import AlignedTranscript, Word
from xlkaldi.runtime.running import run

RATE = 16000
ODD_SHARE = 0.05
HEADINGS = (
    *("minutes", "wall time (s)", "peak memory (MB)", "words said and written", "placed within 0.1 s (%)"),
    *("within 0.5 s (%)", "words of the output that are further off or weren't said (%)"),
)


def write_joined(corpus: xk.Corpus, apart: Sequence[AlignedTranscript], minutes: float, path: Path) -> list[Word]:
    """The audio, and its transcript beside it. Returns the words that are in both."""
    random, audio = np.random.default_rng(0), {each.id: each.audio for each in corpus}
    written, expected, order = list[str](), list[Word](), list[int]()
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        while file.frames < 60 * minutes * RATE:
            order = order or random.permutation(len(apart)).tolist()
            each, chance, start = apart[order.pop()], random.random(), file.frames / RATE
            is_said, is_written = chance > ODD_SHARE, chance < 1 - ODD_SHARE
            if is_said:
                file.write(audio[each.id].read(RATE))
                file.write(
                    random.normal(0, 1e-3, int(RATE * random.choice([0.1, 0.5, 1, 8], p=[0.4, 0.3, 0.25, 0.05])))
                )
            written += [word.text for word in each.words] * is_written
            if is_said and is_written:
                expected += [Word(word.text, start + word.start, start + word.end) for word in each.words]
    path.with_suffix(".txt").write_text(" ".join(written), "utf-8")
    return expected


def distances(words: Sequence[Word], others: Sequence[Word]) -> np.ndarray:
    """From the middle of each word to that of the nearest of `others` with its spelling."""
    middles = dict[str, list[float]]()
    for other in others:
        middles.setdefault(other.text, []).append((other.start + other.end) / 2)
    return np.array([np.abs(np.subtract(middles.get(w.text, np.inf), (w.start + w.end) / 2)).min() for w in words])


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.align_long", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path, help="of short utterances, which are used again if they are too few")
    parser.add_argument("--minutes", type=float, nargs="+", default=[10, 60])
    return parser.parse_args()


def main() -> None:
    chosen, rows = parse_arguments(), []
    corpus = xk.Corpus.read(chosen.corpus)
    apart = xk.Recognizer.load(chosen.model).align(corpus)
    for minutes in chosen.minutes:
        with tempfile.TemporaryDirectory() as name:
            (folder := Path(name, corpus.language)).mkdir()
            expected = write_joined(corpus, apart, minutes, folder / "joined.wav")
            cost = run_logged([*XLKALDI, "align", chosen.model, folder], ctm := Path(name, "words.ctm"))
            lines = map(str.split, ctm.read_text("utf-8").splitlines())
            found = [Word(text, float(start), float(start) + float(length)) for _, _, start, length, text in lines]
        missed, stray = distances(expected, found), distances(found, expected)
        shares = [f"{100 * each.mean():.1f}" for each in (missed <= 0.1, missed <= 0.5, stray > 0.5)]
        rows.append(
            [f"{minutes:g}", f"{cost.seconds:.1f}", f"{cost.peak_bytes / 1e6:.0f}", str(len(expected)), *shares]
        )
    print(table(HEADINGS, rows))


if __name__ == "__main__":
    run(main)
