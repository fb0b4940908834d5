"""Dev's errors, sorted by their likely cause."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

from xlkaldi.lexicon import Lexicon
from xlkaldi.scoring.edits import ErrorCounts, count_errors, summed
from xlkaldi.scoring.pairing import Pair, paired
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.text.garbage import is_garbage

FEWEST_TO_COMPARE = 20  # running words, both of guessed and of given pronunciations


class Cause(Enum):
    NEW = "A new word"
    UNUSED = "A word of your lexicon that no text has"
    HOMOPHONE = "A word written as another that sounds the same"
    GUESSED = "A guessed pronunciation"
    MISHEARD = "A known word misheard, missed or added"
    MARK = "A mark for noise or unclear speech"


@dataclass(frozen=True)
class Tally:
    words: int
    wrong: int

    @property
    def rate(self) -> float:
        return self.wrong / max(self.words, 1)


@dataclass(frozen=True)
class DevErrors:
    """`causes` sums to the errors. `guessed` and `given` count the known words that were said, and the misheard."""

    counts: ErrorCounts
    causes: Counter[Cause]
    guessed: Tally
    given: Tally
    confusions: Counter[Pair]  # only of the lexicon's words, so that dev gives none of its own away

    @classmethod
    def of(
        cls,
        references: Transcripts,
        hypotheses: Transcripts,
        lexicon: Lexicon,
        known: Collection[str],
        unused: Collection[str] = (),
    ) -> "DevErrors":
        """The search could give the `known` words. `unused` ones were withheld from it, but a dictionary has them."""
        both = [(words, hypotheses.get(key, ())) for key, words in references.items()]
        blamed = [each for pair in both for each in _blamed(paired(*pair), lexicon, known, unused)]
        causes = Counter(cause for _, cause in blamed if cause)
        said = [(is_guessed(word, lexicon), cause) for (word, _), cause in blamed if word and word in known]
        guessed, given = (
            Tally(sum(kind == wanted for kind, _ in said), said.count((wanted, Cause.MISHEARD)))
            for wanted in (True, False)
        )
        if _comparable(guessed, given):
            # Guessed words would be misheard as often as others even if every guess were right.
            causes[Cause.GUESSED] = max(round(guessed.wrong - given.rate * guessed.words), 0)
            causes[Cause.MISHEARD] -= causes[Cause.GUESSED]
        confusions = Counter(pair for pair, cause in blamed if cause and all(w in lexicon for w in filter(None, pair)))
        return cls(ErrorCounts(**summed([count_errors(*pair) for pair in both])), +causes, guessed, given, confusions)

    @property
    def can_judge_guesses(self) -> bool:
        return _comparable(self.guessed, self.given)

    def confused_phones(self, lexicon: Lexicon) -> Counter[Pair]:
        """In words that were mistaken for one with at least half their phones; other pairings are mostly chance."""
        found = Counter[Pair]()
        for (said, heard), count in self.confusions.items():
            if said and heard:
                pairs = paired(*([str(phone) for phone in lexicon[word][0].phones] for word in (said, heard)))
                wrong = [pair for pair in pairs if pair[0] != pair[1]]
                if 2 * len(wrong) <= len(pairs):
                    found.update(wrong * count)
        return found


def is_guessed(word: str, lexicon: Lexicon) -> bool:
    return all(entry.guessed for entry in lexicon[word])


def _comparable(guessed: Tally, given: Tally) -> bool:
    return min(guessed.words, given.words) >= FEWEST_TO_COMPARE


def _blamed(
    pairs: Sequence[Pair], lexicon: Lexicon, known: Collection[str], unused: Collection[str]
) -> Iterator[tuple[Pair, Cause | None]]:
    def cause_of(said: str, heard: str | None) -> Cause:
        if said not in known:
            return Cause.MARK if is_garbage(said) else Cause.UNUSED if said in unused else Cause.NEW
        sounds = {entry.phones for entry in lexicon[said]}
        alike = any(entry.phones in sounds for entry in lexicon.get(heard or "", ()))
        return Cause.HOMOPHONE if alike else Cause.MISHEARD

    for right, group in groupby(pairs, lambda pair: pair[0] == pair[1]):
        run = list(group)
        # An unknown word often comes out as several short ones, so it takes the blame for the added words of its run.
        added = next((cause_of(said, None) for said, _ in run if said and said not in known), Cause.MISHEARD)
        for said, heard in run:
            yield (said, heard), None if right else cause_of(said, heard) if said else added
