"""Planting mistakes in a lexicon, and counting those that a revision puts right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.material import Material
from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology.syllables import NUCLEUS, nuclei, sonority
from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring import word_errors
from xlkaldi.transfer.syllables.syllabary import Form, Syllabary, toneless

COMMON = 50  # syllables


def training_of(target: Material, minutes: int) -> Corpus:
    if not (corpus := target.training(minutes)):
        raise InputError(target.corpus.origin, f"there are not {minutes} minutes to train on", "Give fewer --minutes")
    return corpus


@dataclass(frozen=True, eq=False)
class Corruption:
    """`wrong` has the planted form of each corrupted syllable of `truth`."""

    truth: Syllabary
    wrong: dict[Form, Form]

    @classmethod
    def draw(
        cls, lexicon: Lexicon, sentences: Iterable[Sequence[str]], count: int, seed: int, merging: bool = False
    ) -> "Corruption":
        """In `count` of the commonest syllables, swap a vowel for a vowel or a consonant for a consonant.

        The result is a legal syllable and, unless `merging`, a new one: two that merge can't be told apart again.
        """
        truth, random, wrong = Syllabary.of(lexicon), np.random.default_rng(seed), dict[Form, Form]()
        said = truth.counts(sentences)
        common = sorted(said, key=lambda each: (-said[each], each))[:COMMON]
        for syllable in (common[n] for n in random.permutation(len(common))):
            taken = {*wrong.values(), *(common if merging else truth.forms)}
            if len(wrong) < count and (options := [each for each in _swaps(syllable, truth) if each not in taken]):
                wrong[syllable] = options[random.integers(len(options))]
        if len(wrong) < count:
            raise InputError("--count", f"only {len(wrong)} common syllables can be corrupted", "Ask for fewer")
        return cls(truth, wrong)

    @property
    def lexicon(self) -> Lexicon:
        def corrupted(entry: Pronunciation) -> Pronunciation:
            forms = [self.wrong.get(each, each) for each in map(toneless, self.truth.splits[entry.phones])]
            return Pronunciation(self.truth.respelt(entry.phones, forms), entry.probability)

        return Lexicon({word: list(map(corrupted, variants)) for word, variants in self.truth.lexicon.items()})

    def outcomes(self, revised: Lexicon) -> dict[Form, dict[str, bool]]:
        """For each true syllable and each word that has it: whether `revised` has it right there.

        This reads only the lexicon, and not what the search says of itself.
        """
        outcomes = {syllable: dict[str, bool]() for syllable in self.truth.forms}
        for word, (entry, *_) in self.truth.lexicon.items():
            syllables, phones = [toneless(each) for each in self.truth.splits[entry.phones]], revised[word][0].phones
            found = syllables if phones == entry.phones else _cut_like(toneless(phones), syllables)
            for syllable, form in zip(syllables, found, strict=True):
                outcomes[syllable][word] = outcomes[syllable].get(word, True) and form == syllable
        return outcomes


def _cut_like(phones: Form, syllables: Sequence[Form]) -> list[Form]:
    """`phones` in as many parts as `syllables`, with the fewest edits between the two."""
    best: dict[int, tuple[int, list[Form]]] = {0: (0, [])}
    for syllable in syllables:
        best = {
            end: min(
                (edits + word_errors(syllable, phones[start:end]), [*parts, phones[start:end]])
                for start, (edits, parts) in best.items()
                if start <= end
            )
            for end in range(len(phones) + 1)
        }
    return best[len(phones)][1]


def _swaps(syllable: Form, truth: Syllabary) -> list[Form]:
    if not (peaks := nuclei(syllable)):
        return []
    symbols, peak, rules = sorted(set(toneless(truth.lexicon.phones))), peaks[0], truth.syllabifier
    forms = [
        (*syllable[:n], new, *syllable[n + 1 :])
        for n, old in enumerate(syllable)
        for new in symbols
        if new != old and (sonority(new) == NUCLEUS) == (n == peak)
    ]
    return [form for form in forms if form[:peak] in rules.onsets and form[peak + 1 :] in rules.codas]
