"""A split's utterances apart and with speaker labels, against the same joined into one recording with none."""

import argparse
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, zip_longest
from pathlib import Path

import numpy as np
import soundfile

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.processes import XLKALDI, run_logged
from xlkaldi.corpus import Audio, Utterance
from xlkaldi.decoding.lattice import matched
from xlkaldi.decoding.transcript import Word
from xlkaldi.features.activity import find_speech, frame_levels
from xlkaldi.runtime.running import run
from xlkaldi.scoring import paired_interval

RATE = 16000
PAUSE_SECONDS = 0.3, 1.5
ROOM_DEVIATION = 1e-4  # of the noise in a pause

Heard = dict[str, list[Word]]


def taking_turns(corpus: xk.Corpus, minutes: float) -> list[Utterance]:
    """The first `minutes` of it, with speakers alternating for as long as several have speech left."""
    by_speaker = [[each for each in corpus if each.speaker == speaker] for speaker in corpus.speakers]
    turns = [each for turn in zip_longest(*by_speaker) for each in turn if each]
    return turns[: int(np.searchsorted(np.cumsum([each.audio.seconds for each in turns]), 60 * minutes)) + 1]


def with_pauses(
    utterances: Iterable[Utterance], snr: float | None, pauses: tuple[float, float] = PAUSE_SECONDS
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each one's samples and the pause after it. White noise, `snr` dB below its speech, runs through both."""
    random = np.random.default_rng(0)
    for each in utterances:
        samples = each.audio.read(RATE)
        pause = random.normal(0, ROOM_DEVIATION, round(random.uniform(*pauses) * RATE))
        whole = np.append(samples, pause).astype(float)
        if snr is not None:
            levels = frame_levels(samples, len(samples) * 100 // RATE)
            power = np.mean(10 ** (levels[find_speech(levels, 100)] / 10))
            whole += random.normal(0, math.sqrt(power / 10 ** (snr / 10)), len(whole))
        yield whole[: len(samples)].clip(-1, 1), whole[len(samples) :].clip(-1, 1)


def write_both(
    utterances: Sequence[Utterance], snr: float | None, folder: Path, pauses: tuple[float, float] = PAUSE_SECONDS
) -> tuple[xk.Corpus, list[float]]:
    """Writes `joined.wav`. Gives the same audio as utterances, and the middle of the pause after each."""
    apart, borders = [], []
    with soundfile.SoundFile(folder / "joined.wav", "w", RATE, 1) as file:
        for each, (samples, pause) in zip(utterances, with_pauses(utterances, snr, pauses), strict=True):
            start, end = file.frames / RATE, (file.frames + len(samples)) / RATE
            apart.append(each if snr is None else replace(each, audio=Audio(folder / "joined.wav", start, end)))
            borders.append(end + len(pause) / RATE / 2)
            file.write(np.append(samples, pause))
    return xk.Corpus(apart, "", folder), borders


def dealt(words: Iterable[Word], ids: Sequence[str], borders: Sequence[float]) -> Heard:
    """Every word goes to an utterance, so one heard in a pause is an error."""
    heard: Heard = {key: [] for key in ids}
    for word in words:
        heard[ids[int(np.searchsorted(borders[:-1], (word.start + word.end) / 2))]].append(word)
    return heard


def normalised_cross_entropy(confidences: np.ndarray, right: np.ndarray) -> float:
    """The share of the uncertainty about which words are right that the confidences remove."""
    if right.all() or not right.any():
        return math.nan
    ours, constant = (np.log(np.where(right, each, 1 - each)).sum() for each in (confidences, right.mean()))
    return 1 - ours / constant


def compare(recognizer: xk.Recognizer, utterances: Sequence[Utterance], snr: float | None, folder: Path) -> str:
    apart, borders = write_both(utterances, snr, folder)
    references = {each.id: each.words or () for each in utterances}
    heard = {
        "apart": {each.id: list(each.words) for each in recognizer.transcribe_corpus(apart, confidences=True)},
        "joined": dealt(recognizer.transcribe(folder / "joined.wav").words, list(references), borders),
    }
    texts = {name: {key: [word.text for word in words] for key, words in each.items()} for name, each in heard.items()}
    rows = []
    for name, words in heard.items():
        confidences = np.array([word.confidence for key in references for word in words[key]])
        right = np.concatenate([matched(texts[name][key], reference) for key, reference in references.items()])
        entropy = normalised_cross_entropy(confidences, right)
        rows.append([name, f"{xk.score(references, texts[name]).wer:.1f}", f"{entropy:.3f}"])
    low, high = paired_interval(references, texts["joined"], texts["apart"])
    size = f"{len(utterances)} utterances, {sum(map(len, references.values()))} words"
    summary = f"{size}. Joined less apart: {low:+.1f} to {high:+.1f} points (95%)."
    return f"{table(['audio', 'WER', 'NCE of confidences'], rows)}\n\n{summary}"


def memory(model: Path, utterances: Sequence[Utterance], lengths: Sequence[float], folder: Path) -> str:
    """Of `xlkaldi transcribe`, on the utterances repeated to each length in minutes."""
    peaks = []
    for minutes in lengths:
        with soundfile.SoundFile(folder / "repeated.wav", "w", RATE, 1) as file:
            parts = with_pauses(cycle(utterances), None)
            while file.frames < minutes * 60 * RATE:
                file.write(np.concatenate(next(parts)))
        command = [*XLKALDI, "transcribe", model, folder / "repeated.wav"]
        peaks.append(run_logged(command, folder / "repeated.txt").peak_bytes)
    rows = [[f"{n:g}", f"{peak / 1e6:.0f}", f"{peak / peaks[0]:.2f}"] for n, peak in zip(lengths, peaks, strict=True)]
    return table(["minutes", "peak MB", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("split", type=Path, help="a corpus, or a split's list such as splits/dev.txt")
    parser.add_argument("--minutes", type=float, default=math.inf, help="use only so much of it")
    parser.add_argument("--noise", type=float, nargs="?", const=10, metavar="DB", help="add white noise, 10 dB down")
    parser.add_argument("--calibrate", type=Path, metavar="DEV", help="first fit the confidences to this other split")
    parser.add_argument("--memory", type=float, nargs="*", metavar="MINUTES", help="compare memory instead: 10 180")
    options = parser.parse_args()
    corpus = xk.Corpus.read(options.split)
    with tempfile.TemporaryDirectory(prefix="xlkaldi-") as folder:
        # No model is loaded here, since a child's peak memory starts from its parent's.
        if options.memory is not None:
            utterances = taking_turns(corpus, options.minutes)
            print(memory(options.model, utterances, options.memory or (10, 180), Path(folder)))
            return
        recognizer = xk.Recognizer.load(options.model)
        if options.calibrate:
            recognizer = recognizer.calibrated(xk.Corpus.read(options.calibrate))
        utterances = taking_turns(corpus.normalized(recognizer.lexicon), options.minutes)
        print(compare(recognizer, utterances, options.noise, Path(folder)))


if __name__ == "__main__":
    run(main)
