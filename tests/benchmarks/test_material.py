import shutil

import pytest

from benchmarks.material import Material, read_language


def ids(corpus):
    return {each.id for each in corpus}


@pytest.fixture
def folder(corpora):
    return corpora / "target"


def test_a_corpus_keeps_its_own_splits(folder, toy):
    shutil.copy(folder / "splits/few.txt", folder / "splits/train5.txt")
    target = Material(*read_language(folder))
    assert all(ids(split) == ids(toy.corpus(name)) for name, split in target.splits.items())
    assert len(target.training(5)) == 4
    assert target.training(15) is None


def test_missing_splits_come_from_the_seed_and_are_not_written(folder):
    shutil.rmtree(folder / "splits")
    (folder / "bigram.arpa").unlink()
    before = set(folder.rglob("*"))
    target, again, other = (Material(*read_language(folder), seed) for seed in (0, 0, 1))
    train, dev, test = (ids(target.splits[name]) for name in ("train", "dev", "test"))
    assert dev and test and len(train) + len(dev) + len(test) == len(train | dev | test) == len(target.corpus)
    assert ids(again.splits["test"]) == test != ids(other.splits["test"])
    assert ids(target.training(1)) < train
    assert 60 <= target.training(1).seconds < 66
    assert set(target.lexicon) <= set(target.lm.vocabulary)
    assert set(folder.rglob("*")) == before


def test_a_dev_set_made_here_is_not_trained_on(folder, toy):
    (folder / "splits/dev.txt").unlink()
    shutil.copy(folder / "splits/train.txt", folder / "splits/train5.txt")
    target = Material(*read_language(folder))
    assert ids(target.splits["dev"]) == ids(toy.corpus("train")) - ids(target.training(5)) != set()
