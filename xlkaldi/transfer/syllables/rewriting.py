"""The whole lexicon with its syllables' new forms, and no words made to sound alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice, product

from xlkaldi.lang.inventory import POSITIONS
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.transfer.syllables.search import Change, Rankings
from xlkaldi.transfer.syllables.syllabary import Form, Syllabary, positions_in_word, toneless

MOST_OPTIONS = 256  # for one word

Phones = tuple[Phone, ...]


def rewritten(syllabary: Syllabary, changes: Sequence[Change], rankings: Mapping[Form, Rankings]) -> Lexicon:
    """A word that would become another's homophone takes its syllables' next best forms, or stays as it was.

    Words that the phone map alone merges are parted by `rankings` too. In the lexicon's own phones, none is new,
    even by its tone.
    """
    rewriting = _Rewriting(syllabary)
    rewriting.apply(changes)
    rewriting.part_homophones(rankings)
    return Lexicon(
        {
            word: [Pronunciation(rewriting.spellings[each.phones], each.probability) for each in variants]
            for word, variants in syllabary.lexicon.items()
        }
    )


class _Rewriting:
    """Words are known by their pronunciations in the lexicon, so its own homophones move together."""

    def __init__(self, syllabary: Syllabary) -> None:
        self._syllabary, self._phones = syllabary, set(syllabary.lexicon.phones)
        self.spellings = {word: syllabary.respelt(word) if syllabary.stand_ins else word for word in syllabary.splits}
        self._holders = defaultdict[Phones, list[Phones]](list)
        for word, spelling in self.spellings.items():
            self._holders[spelling].append(word)

    def apply(self, changes: Sequence[Change]) -> None:
        by_place = {(change.syllable, position): change for change in changes for position in change.positions}
        options: list[tuple[tuple[int, float], Phones, list[Phones]]] = []
        for word, split in self._syllabary.splits.items():
            places = list(zip(map(toneless, split), positions_in_word(len(split)), strict=True))
            if own := [by_place[place] for place in places if place in by_place]:
                choices = [_choices(by_place.get(place), self._syllabary.forms[place[0]]) for place in places]
                ways = sorted(islice(product(*choices), MOST_OPTIONS), key=lambda way: sum(loss for loss, _ in way))
                spellings = [self._syllabary.respelt(word, [form for _, form in way]) for way in ways]
                # Of two words that want one spelling, that with fewer changes is the likelier to be right.
                claim = len(own), -sum(change.gain * change.instances for change in own)
                options.append((claim, word, spellings))
        options.sort()
        # A word that moves leaves its place free for another.
        while sum(self._improve(word, spellings) for _, word, spellings in options):
            pass

    def part_homophones(self, rankings: Mapping[Form, Rankings]) -> None:
        """The word that loses least likelihood moves first."""
        for spelling, words in [(spelling, words) for spelling, words in self._holders.items() if len(words) > 1]:
            moves = [(loss, word, other) for word in words for loss, other in self._next_best(word, rankings)]
            for _, word, other in sorted(moves):
                if len(words) > 1 and self.spellings[word] == spelling:
                    self._improve(word, [other])

    def _next_best(self, word: Phones, rankings: Mapping[Form, Rankings]) -> list[tuple[float, Phones]]:
        syllables = [toneless(each) for each in self._syllabary.splits[word]]
        forms = [self._syllabary.forms[each] for each in syllables]
        return [
            (-gain, self._syllabary.respelt(word, [*forms[:n], form, *forms[n + 1 :]]))
            for n, syllable in enumerate(syllables)
            if syllable in rankings
            for form, gain in rankings[syllable][POSITIONS].gains.items()
            if form != forms[n]
        ]

    def _improve(self, word: Phones, spellings: Sequence[Phones]) -> bool:
        """Move to the first free one that comes before the word's present spelling, if there is any."""
        for spelling in spellings:
            if spelling == self.spellings[word]:
                break
            if not self._holders[spelling] and (self._syllabary.stand_ins or self._phones.issuperset(spelling)):
                self._holders[self.spellings[word]].remove(word)
                self._holders[spelling].append(word)
                self.spellings[word] = spelling
                return True
        return False


def _choices(change: Change | None, present: Form) -> list[tuple[float, Form]]:
    """A syllable's forms, best first, with losses that make a word give up its weakest change first."""
    if change is None:
        return [(0, present)]
    return [(n * abs(change.gain), form) for n, form in enumerate([*change.forms, present])]
