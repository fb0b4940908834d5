"""Checks that each estimator improves its own objective on real speech. Run as `python -m benchmarks.estimators`.

The prior is the built-in source, mapped to the corpus's phones. Each objective is a loss for a frame: lower is better.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import xlkaldi as xk
from benchmarks.markdown import table
from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.gmm.transforms import align_adapting
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori
from xlkaldi.adapt.mce import ClassificationLoss
from xlkaldi.adapt.methods import mce
from xlkaldi.adapt.mllr import (
    log_variance_regression,
    most_probable_regression,
    phonetic_classes,
    regression_tree,
    towards_target,
    transformed_means,
    transformed_variances,
)
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.porting.checks import for_training
from xlkaldi.runtime.errors import XlkaldiError
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.source import front_end_and_source

LIKELIHOOD = "minus log likelihood"


def likelihood_loss(aligned: Trained, mixtures: Mixtures) -> float:
    """Of the frames under their aligned leaves."""
    scores = []
    for shard, whole in zip(aligned.speech.shards, aligned.alignments, strict=True):
        for frames, alignment in zip(shard.utterances(), whole.by_utterance, strict=True):
            kept = np.flatnonzero(alignment.aligned)
            scores.append(mixtures.log_likelihoods(frames)[kept, alignment.pdfs(aligned.model.tree)[kept]])
    return -float(np.concatenate(scores).mean(dtype=float))


def objectives(aligned: Trained, lang: Lang) -> Iterator[tuple[str, str, float, float]]:
    """Each estimator's name and objective, with its value before and after."""
    model, speech, alignments = aligned.model, aligned.speech, aligned.alignments
    prior, moments, tree = model.mixtures, accumulate(model, speech, alignments), regression_tree(model)
    moved, before = transformed_means(prior, moments, tree), likelihood_loss(aligned, prior)
    for name, mixtures in {
        "MLLR, regression tree": moved,
        "MLLR, phonetic classes": transformed_means(prior, moments, phonetic_classes(model)),
        "MAP": maximum_a_posteriori(prior, moments, PriorWeights()),
        "MAPLR": most_probable_regression(prior, moments, tree),
        "augmentation": replace(prior, means=towards_target(model, moments).apply(prior.means, prior.pdf_of)),
    }.items():
        yield name, LIKELIHOOD, before, likelihood_loss(aligned, mixtures)

    problem = log_variance_regression(moved, moments)
    old, new = (
        problem.error(np.log(each.variances)) / problem.occupancy.sum()
        for each in (moved, transformed_variances(moved, moments, tree))
    )
    yield "log variances", "squared error", old, new

    path = np.concatenate([each.to_transitions(model.tree, model.hmms) for each in alignments])
    hmms = model.hmms.reestimated(np.bincount(path, minlength=len(model.hmms.table.pdf)), PriorWeights().transitions)
    old, new = (-np.log(each.probabilities[path[path > 0]]).mean() for each in (model.hmms, hmms))
    yield "MAP of transitions", LIKELIHOOD, old, new

    loss = ClassificationLoss.suited_to(model, speech, alignments)
    old, new = (loss.value(each, speech, alignments) for each in (model, mce(aligned, lang).model))
    yield "MCE", "smoothed error", old, new


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="with lexicon.txt beside it")
    parser.add_argument("--features", default="mfcc")
    arguments = parser.parse_args()
    corpus = xk.Corpus.read(arguments.corpus)
    lexicon = xk.Lexicon.read(corpus.folder / "lexicon.txt")
    corpus = for_training(corpus, lexicon)
    _, source = front_end_and_source(FeatureRequest(arguments.features), corpus, None, None)
    space = source.model.space
    inventory = Inventory.for_phones(lexicon.phones, space.front_end.frame_rate)
    model = source.model_of(inventory, MapRequest().without_speech(inventory.spoken_phones, source))
    with open_workspace() as workspace:
        speech = extract(corpus, space.front_end, workspace).in_space(space)
        lang = Lang.build(model.inventory, lexicon.restricted_to(speech.vocabulary))
        rows = list(objectives(Trained(model, *align_adapting(model, lang, speech)), lang))
    cells = ((name, objective, f"{before:.4f}", f"{after:.4f}") for name, objective, before, after in rows)
    print(table(["estimator", "objective", "before", "after"], cells))
    if failed := [name for name, _, before, after in rows if not after < before]:
        raise XlkaldiError(f"No improvement from {'; '.join(failed)}.")


if __name__ == "__main__":
    run(main)
