"""What a report is made from."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from xlkaldi.decoding.recognizer import Summary
from xlkaldi.lexicon import Lexicon
from xlkaldi.report.dev_errors import DevErrors, is_guessed
from xlkaldi.transfer.phone_map import PhoneMap


@dataclass(frozen=True, eq=False)
class Facts:
    """It has counts and single words, so the page can name no speaker, utterance or path."""

    summary: Summary
    lexicon: Lexicon
    command: str  # port, train or adapt
    errors: DevErrors | None = None
    spoken: Counter[str] = field(default_factory=Counter)  # the transcripts' words
    written: Counter[str] = field(default_factory=Counter)  # the other texts'
    own_lm: bool = False  # whether a language model came ready made, of text that can't be counted
    suspects: int = 0
    phone_map: PhoneMap | None = None
    source_languages: int = 0

    @cached_property
    def uses(self) -> Counter[str]:
        return self.spoken + self.written

    @cached_property
    def guessed(self) -> list[str]:
        """The commonest first."""
        words = (word for word in self.lexicon if is_guessed(word, self.lexicon))
        return sorted(words, key=lambda word: -self.uses[word])
