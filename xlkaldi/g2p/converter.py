"""The G2P converter: training, guessing, and its folder."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from xlkaldi.g2p.alignment import Entry, Sound
from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.letters import batches_by
from xlkaldi.g2p.methods import METHODS, MODELS, Models
from xlkaldi.g2p.notation import Notation, file_entries, lexicon_entries
from xlkaldi.g2p.search import search
from xlkaldi.g2p.stand_ins import StandIns
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm.symbols import check_split
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import FolderFormat, read_json, write_json

FORMAT = FolderFormat("G2P model", 1, "xlkaldi g2p train")
MOST_GUESSES = 100
_LEAST_WIDTH = 4
_PATHS_AT_ONCE = 1024


@dataclass(frozen=True)
class Guess:
    phones: tuple[Phone, ...]
    score: float  # the probability among the guesses given for the word
    unseen_letters: tuple[str, ...]  # those that the lexicon lacks, which were read as like ones
    transcription: str  # the phones as the training lexicon wrote them


class G2P:
    """Guesses pronunciations from spelling. Get one from `train`, `train_on_file` or `load`."""

    def __init__(self, graphones: Graphones, ranking: Sequence[int], notation: Notation, models: Models) -> None:
        """`ranking` lists the graphones from the commonest down."""
        self._graphones, self._ranking, self._notation, self._models = graphones, list(ranking), notation, models
        ranked = [graphones.pairs[graphone] for graphone in ranking]
        self._usual: dict[str, Sound] = {}
        for letter, sound in ranked:
            if not self._usual.get(letter):
                self._usual[letter] = sound
        self._commonest = next((sound for _, sound in ranked if notation.phones(sound)), ())
        if not self._commonest:
            raise InputError("lexicon", "no word has phones", "Give one word a line, then a tab, then its phones")
        self._stand_ins = StandIns({letter: notation.phones(sound) for letter, sound in self._usual.items()})

    @classmethod
    def train(cls, lexicon: Lexicon, method: str = "best", seed: int = 0) -> "G2P":
        """Learn from every pronunciation in `lexicon`. `method` is best, quick, joint-sequence or trees."""
        return cls._learn(*lexicon_entries(lexicon), method, seed)

    @classmethod
    def train_on_file(
        cls,
        path: str | os.PathLike[str],
        method: str = "best",
        seed: int = 0,
        encoding: str = "utf-8",
        alphabet: str = "ipa",
    ) -> "G2P":
        """Like `train`, but keep the file's own way of writing phones, and its headwords with spaces."""
        return cls._learn(*file_entries(Path(path), encoding, alphabet), method, seed)

    @classmethod
    def _learn(cls, entries: Sequence[Entry], notation: Notation, method: str, seed: int) -> "G2P":
        if method not in METHODS:
            raise InputError("--method", f"there is no G2P method called {method!r}", f"Use {', '.join(METHODS)}")
        if not (entries := [entry for entry in entries if all(entry)]):
            raise InputError("lexicon", "there are no words to learn from", "Give some words with their phones")
        graphones, words = Graphones.learn(entries)
        ranking = [graphone for graphone, _ in Counter(chain.from_iterable(words)).most_common()]
        with threadpool_limits(1):
            return cls(graphones, ranking, notation, METHODS[method](graphones, words, np.random.default_rng(seed)))

    def guess(self, words: Iterable[str], n: int = 1) -> list[list[Guess]]:
        """From 1 to `n` guesses for each word, best first. None is empty. Many words at once are far quicker."""
        check_split(words)
        if not 1 <= n <= MOST_GUESSES:
            raise InputError("--nbest", f"{n} guesses were asked for", f"Ask for 1 to {MOST_GUESSES}")
        respelt = [self._stand_ins.respell(word) for word in words]
        spellings = sorted({letters for letters, _ in respelt})
        # The same width for small n, so that the best guess doesn't depend on how many are shown.
        width = max(_LEAST_WIDTH, 2 * n - _LEAST_WIDTH)
        scores: dict[str, dict[Sound, float]] = defaultdict(dict)
        with threadpool_limits(1):
            for batch in batches_by(map(len, spellings), _PATHS_AT_ONCE // width):
                ids = np.array([[self._graphones.letter_ids[letter] for letter in spellings[row]] for row in batch])
                found = search(self._models, self._graphones, ids, width)
                for row, chosen, score in zip(*(column.tolist() for column in found), strict=True):
                    tokens = tuple(token for graphone in chosen for token in self._graphones.pairs[graphone][1])
                    totals = scores[spellings[batch[row]]]
                    totals[tokens] = np.logaddexp(totals[tokens], score) if tokens in totals else score
        return [self._best(letters, scores[letters], unseen, n) for letters, unseen in respelt]

    def _best(self, letters: str, scores: dict[Sound, float], unseen: tuple[str, ...], n: int) -> list[Guess]:
        best: list[tuple[Sound, tuple[Phone, ...], float]] = []
        for tokens in sorted(scores, key=lambda tokens: -scores[tokens]):
            if len(best) < n and (phones := self._notation.phones(tokens)):
                best.append((tokens, phones, scores[tokens]))
        if not best:  # every letter was taken for silent
            usual = tuple(token for letter in letters for token in self._usual[letter])
            tokens = usual if self._notation.phones(usual) else self._commonest
            best = [(tokens, self._notation.phones(tokens), 0.0)]
        shares = [math.exp(score - best[0][2]) for _, _, score in best]
        return [
            Guess(phones, share / sum(shares), unseen, self._notation.text(tokens))
            for (tokens, phones, _), share in zip(best, shares, strict=True)
        ]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load` reads."""
        with FORMAT.writing(Path(folder)) as partial:
            description = {
                "models": [[weight, type(model).__name__] for weight, model in self._models],
                "notation": asdict(self._notation),
                "graphones": self._graphones.pairs,
                "ranking": self._ranking,
            }
            write_json(partial / "g2p.json", description)
            for index, (_, model) in enumerate(self._models):
                np.savez(partial / f"model{index}.npz", **model.arrays())  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "G2P":
        """From a folder that `save` or `xlkaldi g2p train` wrote."""
        with FORMAT.reading(folder := Path(folder)):
            description = read_json(folder / "g2p.json")
            graphones = Graphones([(letter, tuple(sound)) for letter, sound in description["graphones"]])
            models = []
            for index, (weight, kind) in enumerate(description["models"]):
                with np.load(folder / f"model{index}.npz") as arrays:
                    models.append((weight, MODELS[kind](graphones, dict(arrays))))
            return cls(graphones, description["ranking"], Notation(**description["notation"]), models)
