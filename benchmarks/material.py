"""A target corpus with its splits and its closed-vocabulary model, made from a seed where the corpus lacks them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import xlkaldi as xk
from local.splits import hold_out, training_splits
from local.table_form import Row
from xlkaldi.cli.inputs import read_inputs
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.runtime.errors import InputError

HELD_OUT = {"test": (0.15, 30), "dev": (0.1, 12)}  # a share of the corpus, and the most minutes


def read_language(path: Path) -> tuple[xk.Corpus, xk.Lexicon]:
    """The transcribed speech of a corpus, and the lexicon beside it."""
    inputs = read_inputs(path, None, None, None, "utf-8", None, allow_commands=False)
    return transcribed(inputs["corpus"], inputs["lexicon"]), inputs["lexicon"]


@dataclass(frozen=True, eq=False)
class Material:
    """What is made from `seed` stays in memory: nothing is written into the corpus."""

    corpus: xk.Corpus
    lexicon: xk.Lexicon
    seed: int = 0

    @cached_property
    def splits(self) -> dict[str, xk.Corpus]:
        """`train`, `dev` and `test`. One that is made here shares no sentence with `train`."""
        splits = {name: listed for name in ("train", *HELD_OUT) if (listed := self._listed(name))}
        judged = {each.id for name in HELD_OUT for each in splits.get(name, ())}
        rest = [row for row in rows_of(splits.get("train", self.corpus)) if row.id not in judged]
        for name, (share, most) in HELD_OUT.items():
            if name not in splits:
                held, rest = hold_out(rest, min(share * self.corpus.seconds / 60, most), self.seed)
                if not held or not rest:
                    problem = f"there are too few different sentences to make a {name} set"
                    raise InputError(self.corpus.origin, problem, f"Give more speech, or list ids in splits/{name}.txt")
                splits[name] = self._of(held)
        return splits | {"train": self._of(rest)}

    def training(self, minutes: int) -> xk.Corpus | None:
        """The corpus's split for so many minutes or else a sample of `train`, if that has enough speech."""
        name, train = f"train{minutes}", self.splits["train"]
        if listed := self._listed(name):
            held = {each.id for part in HELD_OUT for each in self.splits[part]}
            return listed.subset(each.id for each in listed if each.id not in held)
        rows = training_splits(rows_of(train), self.seed, [minutes]).get(name)
        return self._of(rows) if rows else None

    @cached_property
    def lm(self) -> xk.LanguageModel:
        """The corpus's bigram.arpa, or a bigram of the text of `train` over the whole lexicon."""
        if (given := self.corpus.folder / "bigram.arpa").exists():
            return xk.LanguageModel.read(given)
        return xk.lm.train(self.splits["train"].sentences, 2, list(self.lexicon))

    def _listed(self, name: str) -> xk.Corpus | None:
        if not (self.corpus.folder / "splits" / f"{name}.txt").exists():
            return None
        ids = {each.id for each in xk.Corpus.read(self.corpus.folder, split=name)}
        return self.corpus.subset(each.id for each in self.corpus if each.id in ids)

    def _of(self, rows: Iterable[Row]) -> xk.Corpus:
        return self.corpus.subset(row.id for row in rows)


def rows_of(corpus: xk.Corpus) -> list[Row]:
    return [
        Row(each.id, each.speaker, each.audio.path, each.audio.seconds, " ".join(each.words or ())) for each in corpus
    ]
