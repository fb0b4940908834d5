"""Perplexity of our trigrams, mix and pruning beside other toolkits'. Run as `python -m benchmarks.lm_quality`.

Every model gets the same normalised text. Words that no training text has are left unscored for all.
"""

import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks import lm_peers
from benchmarks.markdown import table
from xlkaldi import lm
from xlkaldi.runtime.running import run
from xlkaldi.text import read_sentences

Sentences = Sequence[Sequence[str]]


def beside_lmplz(texts: Mapping[str, Sentences], dev: Sentences, folder: Path) -> Iterator[list[str]]:
    for name, sentences in texts.items():
        lm_peers.lmplz(folder / f"{name}.txt", folder / "lmplz.arpa")
        ours, theirs = (
            lm.perplexity(model, dev).ppl
            for model in (lm.train(sentences), lm.LanguageModel.read(folder / "lmplz.arpa"))
        )
        yield [name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs - 1:+.4%}"]


def mixtures(texts: Mapping[str, Sentences], tuning: Sentences, rest: Sentences, folder: Path) -> Iterator[list[str]]:
    vocabulary = {word for sentences in texts.values() for sentence in sentences for word in sentence}
    models = {name: lm.train(sentences, vocabulary=vocabulary) for name, sentences in texts.items()}
    mixed = lm.mix(list(models.values()), tune_on=tuning)
    size = sum(map(len, mixed.tables))
    pooled = lm.train(sentence for sentences in texts.values() for sentence in sentences)
    others = {"all texts in one model": pooled, "**our mix**": mixed}
    others |= {f"our mix, pruned to {size // part:,} n-grams": lm.prune(mixed, size=size // part) for part in (3, 10)}
    for name, model in (models | others).items():
        yield [name, f"{lm.perplexity(model, rest).ppl:.1f}"]

    scored = np.array([known for sentence in rest for known in (*(word in vocabulary for word in sentence), True)])
    halves = [lm_peers.write_sentences(folder / name, half) for name, half in (("tuning", tuning), ("rest", rest))]
    for kind in ("ikn", "isb", "wb", "our"):
        arpas = [folder / f"{name}-{kind}.arpa" for name in texts]
        for name, arpa in zip(texts, arpas, strict=True):
            if kind == "our":
                models[name].write(arpa)
            else:
                lm_peers.irstlm(folder / f"{name}.txt", arpa, kind)
        scores = lm_peers.irstlm_mix(arpas, halves[0], halves[1], len(vocabulary))
        yield [f"IRSTLM's mix of {kind} models", f"{10 ** -scores[scored].mean():.1f}"]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.lm_quality", description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="training texts")
    parser.add_argument(
        "--dev", type=Path, required=True, help="its first half tunes the mix, and the second scores it"
    )
    chosen = parser.parse_args()
    texts = {path.stem: list(read_sentences(path)) for path in chosen.texts}
    dev = list(read_sentences(chosen.dev))
    with tempfile.TemporaryDirectory() as scratch:
        folder, half = Path(scratch), len(dev) // 2
        for name, sentences in texts.items():
            lm_peers.write_sentences(folder / f"{name}.txt", sentences)
        print(table(["text", "xlkaldi", "lmplz", "difference"], beside_lmplz(texts, dev, folder)), end="\n\n")
        print(table(["model", "perplexity"], mixtures(texts, dev[:half], dev[half:], folder)))


if __name__ == "__main__":
    run(main)
