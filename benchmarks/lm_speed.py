"""Time and memory from a text file to a trigram's ARPA file. Run as `python -m benchmarks.lm_speed`."""

import re
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks import lm_peers
from benchmarks.markdown import table
from benchmarks.processes import Cost
from xlkaldi.runtime.running import run

TOOLS: dict[str, Callable[[Path, Path], list[Cost]]] = {
    "xlkaldi": lm_peers.xlkaldi,
    "xlkaldi-raw": lambda text, arpa: lm_peers.xlkaldi(text, arpa, "--raw"),
    "lmplz": lm_peers.lmplz,
    "irstlm": lm_peers.irstlm,
    "opengrm": lm_peers.opengrm,
}
_VOCABULARY = 1_000_000
_PHRASES = 300_000
_LONGEST_PHRASE = 3


def write_synthetic_text(path: Path, words: int) -> None:
    """Zipfian words, half of them in recurring phrases, so that about as many n-grams differ as in news."""
    random = np.random.default_rng(0)

    def zipfian(kinds: int, count: int, steep_from: float) -> np.ndarray:
        ranks = np.arange(kinds) + 2.7
        weights = 1 / (ranks * (1 + ranks / steep_from))
        return random.choice(kinds, count, p=weights / weights.sum())

    phrases = zipfian(_VOCABULARY, _PHRASES * _LONGEST_PHRASE, 20_000).reshape(_PHRASES, -1)
    pieces = phrases[zipfian(_PHRASES, words, np.inf)]
    pieces[random.random(words) < 0.5, -1] = -1
    alone = random.random(words) < 0.7
    pieces[alone] = -1
    pieces[alone, 0] = zipfian(_VOCABULARY, alone.sum(), 20_000)
    ranks, tokens = np.unique(pieces[pieces >= 0][:words], return_inverse=True)
    lengths = random.poisson(np.log(ranks + 1) * 0.6) + 2  # rarer words are longer
    spellings = np.array(["".join(random.choice(list(ascii_lowercase), length)) for length in lengths], object)
    ends = np.cumsum(random.poisson(19, words // 10) + 1)
    spans = pairwise([0, *ends[ends < words], words])
    lm_peers.write_sentences(path, (spellings[tokens[start:end]].tolist() for start, end in spans))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.lm_speed", description=__doc__)
    parser.add_argument("--text", type=Path, help="normalised text, a sentence a line; by default, synthetic text")
    parser.add_argument("--words", type=int, default=10_000_000, help="the length of the synthetic text")
    parser.add_argument("--tools", nargs="+", choices=list(TOOLS), default=list(TOOLS))
    chosen = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        if chosen.text:
            text.symlink_to(chosen.text.absolute())
        else:
            write_synthetic_text(text, chosen.words)
        for tool in chosen.tools:
            arpa = Path(folder, f"{tool}.arpa")
            seconds, peaks, _ = zip(*TOOLS[tool](text, arpa), strict=True)
            with arpa.open("rb") as file:
                counts = [f"{int(count):,}" for count in re.findall(rb"ngram +\d= *(\d+)", file.read(200))]
            arpa.unlink()
            rows.append([tool, f"{sum(seconds):.1f}", f"{max(peaks) / 1e9:.2f}", " / ".join(counts)])
    print(table(["tool", "seconds", "peak GB", "n-grams"], rows))


if __name__ == "__main__":
    run(main)
