import numpy as np

from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR, EventStatistics
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, Tree
from xlkaldi.acoustic.hmm.tree_builder import grow_tree, monophone_tree

SPLITS = 30


def test_build_tree_ties_the_same_events(toy_aligned, kaldi):
    inventory, random = toy_aligned.model.inventory, np.random.default_rng(0)
    phones = list(inventory.by_phone.values())
    sets = [frozenset().union(*(phones[n] for n in random.choice(len(phones), 6))) for _ in range(20)] + phones
    roots, statistics = (
        monophone_tree(inventory, {}),
        EventStatistics.collect(toy_aligned.speech, toy_aligned.alignments),
    )
    leaves, questions = roots.pdf_count + SPLITS, dict.fromkeys((LEFT, CENTRE, RIGHT), sets)
    ours = grow_tree(roots, statistics, questions, max_leaves=leaves, min_occupancy=0, fixed_units=inventory.nonspeech)

    def listed(ids):
        return " ".join(map(str, sorted(ids))) + "\n"

    kaldi.write_aligned(toy_aligned)
    (kaldi.folder / "topo").write_text(inventory.topology)
    (kaldi.folder / "sets").write_text("".join(map(listed, sets)))
    (kaldi.folder / "roots").write_text(
        "".join(f"not-shared {'not-split' if ids & inventory.nonspeech else 'split'} {listed(ids)}" for ids in phones)
    )
    kaldi.run("acc-tree-stats", f"--var-floor={VARIANCE_FLOOR}", "final.mdl", "ark:frames.ark", "ark:ali.ark", "accs")
    kaldi.run("compile-questions", "topo", "sets", "questions")
    options = ["--binary=false", f"--max-leaves={leaves}", "--thresh=0", "--cluster-thresh=0"]
    kaldi.run("build-tree", *options, "--round-num-leaves=false", "accs", "roots", "questions", "topo", "theirs")
    theirs = Tree.from_kaldi((kaldi.folder / "theirs").read_bytes())

    pairs = set(zip(ours.pdfs_of(statistics.events), theirs.pdfs_of(statistics.events), strict=True))
    assert ours.pdf_count == theirs.pdf_count == leaves
    assert len(pairs) == len(dict(pairs)) == len({leaf for _, leaf in pairs}) > SPLITS
