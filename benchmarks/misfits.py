"""A training split with some transcripts swapped: how many are found, and how many others are left out."""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import xlkaldi as xk
from benchmarks.markdown import table
from xlkaldi.runtime.running import run


def with_swaps(corpus: xk.Corpus, share: float, seed: int) -> tuple[xk.Corpus, set[str]]:
    """Each chosen utterance takes the transcript of the next chosen one. Also gives the ids whose words changed."""
    utterances = list(corpus)
    chosen = np.random.default_rng(seed).permutation(len(corpus))[: round(share * len(corpus))]
    for n, giver in zip(chosen, np.roll(chosen, 1), strict=True):
        utterances[n] = replace(utterances[n], words=corpus.utterances[giver].words)
    changed = {new.id for new, old in zip(utterances, corpus, strict=True) if new.words != old.words}
    return xk.Corpus(utterances, corpus.language, corpus.origin), changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--split", default="train15")
    parser.add_argument("--features")
    parser.add_argument("--shares", type=float, nargs="+", default=[0, 0.1])
    parser.add_argument("--seed", type=int, default=1)
    options, rows = parser.parse_args(), []
    for folder, share in product(options.corpora, options.shares):
        corpus, changed = with_swaps(xk.Corpus.read(folder, split=options.split), share, options.seed)
        dev = xk.Corpus.read(folder, split="dev")
        # Misfits are found before the network and the graph are made, so those are kept as cheap as can be.
        cheap: dict[str, Any] = {
            "dev": dev.subset(each.id for each in dev.utterances[:10]),
            "network": False,
            "pieces": False,
        }
        flagged = {each.id for each in xk.port(corpus, method="bootstrap", features=options.features, **cheap).suspects}
        found, others = f"{len(flagged & changed)} of {len(changed)}", len(corpus) - len(changed)
        rows.append([folder.name, f"{share:.0%}", found, f"{len(flagged - changed)} of {others}"])
    print(table(["corpus", "swapped", "found", "others left out"], rows))


if __name__ == "__main__":
    run(main)
