"""A training split with some transcripts swapped: how many are found, and what they cost."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.protocol import Target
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
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="train15")
    parser.add_argument("--part", default="dev", help="the split to score")
    parser.add_argument("--command", choices=("port", "train"), default="port")
    parser.add_argument("--features")
    parser.add_argument("--shares", type=float, nargs="+", default=[0, 0.1])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the model of the clean split")
    parser.add_argument("--closed", action="store_true", help="give the corpus's lexicon and bigram model")
    options = parser.parse_args()
    target, rows = Target(options.corpus), []
    lexicon = xk.Lexicon.read(target.lexicon) if options.closed else None
    lm = xk.LanguageModel.read(options.corpus / "bigram.arpa") if options.closed else None
    clean, dev, scored = (xk.Corpus.read(target.split(name)) for name in (options.split, "dev", options.part))
    for share in options.shares:
        corpus, changed = with_swaps(clean, share, options.seed)
        recognizer = getattr(xk, options.command)(corpus, lexicon, dev=dev, lm=lm, features=options.features)
        if options.keep and not share:
            recognizer.save(options.keep)
        references = {each.id: each.words or () for each in scored.normalized(recognizer.lexicon)}
        flagged = {each.id for each in recognizer.suspects}
        heard = {each.id: each.text.split() for each in recognizer.transcribe_corpus(scored)}
        found, others = f"{len(flagged & changed)} of {len(changed)}", len(corpus) - len(changed)
        result = xk.score(references, heard)
        rows.append(
            [f"{share:.0%}", found, f"{len(flagged - changed)} of {others}", f"{result.cer:.1f}", f"{result.wer:.1f}"]
        )
    print(table(["swapped", "found", "others flagged", "CER", "WER"], rows))


if __name__ == "__main__":
    run(main)
