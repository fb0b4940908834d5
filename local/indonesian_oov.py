"""How much of the held-out hotel reviews a vocabulary misses, by its size and by the way it is chosen."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from math import inf, log10
from pathlib import Path

from local.command import run
from local.indonesian_affixes import Pieces, split_affixes
from local.indonesian_text import DOMAIN
from local.table_form import write_lines
from xlkaldi import lm
from xlkaldi.report.svg import Axis, line_plot
from xlkaldi.text import read_sentences

SIZES = (500, 1000, 2000, 5000, 10000, 20000, 50000)

Text = list[tuple[str, ...]]


def main(text: Path, picture: Path) -> None:
    """Print the OOV rates of TEXT/report.txt, and draw them in the SVG file PICTURE."""
    training = {path.stem: _read(path) for path in sorted(text.glob("train/*.txt"))}
    tune, words = _read(text / "tune.txt"), list(chain.from_iterable(_read(text / "report.txt")))
    counts = Counter(word for sentences in training.values() for sentence in sentences for word in sentence)
    in_domain = Counter(chain.from_iterable(training[DOMAIN]))
    pieces = cache(lambda word: split_affixes(word, counts))
    whole = [(word,) for word in words]
    by_pieces = lm.select_vocabulary([_split(each, pieces) for each in training.values()], _split(tune, pieces))
    curves = {
        "hotels alone": oov_rates([word for word, _ in in_domain.most_common()], whole),
        "pooled counts": oov_rates([word for word, _ in counts.most_common()], whole),
        "EM": oov_rates(lm.select_vocabulary(list(training.values()), tune).words, whole),
        "EM, affixes split": oov_rates(by_pieces.words, list(map(pieces, words))),
    }
    print(f"{'OOV %, by size':<18}", *(f"{size:>6}" for size in SIZES))
    for name, rates in curves.items():
        print(f"{name:<18}", *(f"{rate:6.1f}" for rate in rates))
    print(f"{len(words)} words, or {sum(len(pieces(word)) for word in words)} pieces with affixes split")
    lines = {name: list(zip(SIZES, rates, strict=True)) for name, rates in curves.items()}
    sizes = Axis("vocabulary size", {size: f"{size / 1000:g}k" for size in SIZES}, log10)
    write_lines(picture, [line_plot({"Hotel reviews": lines}, sizes, Axis("words out of vocabulary (%)"))])


def oov_rates(ranked: Sequence[str], words: Sequence[Pieces], sizes: Sequence[int] = SIZES) -> list[float]:
    """The percentage of `words` with a piece beyond each size. Counting pieces would flatter any splitting."""
    ranks = {piece: rank for rank, piece in enumerate(ranked, 1)}
    needed = [max(ranks.get(piece, inf) for piece in word) for word in words]
    return [100 * sum(rank > size for rank in needed) / len(words) for size in sizes]


def _read(path: Path) -> Text:
    return list(read_sentences(path, normalize=False))


def _split(text: Text, pieces: Callable[[str], Pieces]) -> Text:
    return [tuple(chain.from_iterable(map(pieces, sentence))) for sentence in text]


if __name__ == "__main__":
    run(main)
