"""What `check` found in a corpus, and how it is told."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import some_of
from xlkaldi.text import Normalizer
from xlkaldi.text.garbage import is_garbage

_SENTENCE_MARKS = '.,;!"()[]«»“”„¿¡…'


@dataclass
class Findings:
    """The counts of speech cover what training can use. `missing_words` is None if there is no lexicon.

    `lexicon` has the pronunciations that were read, and `listed_words` the words that came without any.
    """

    errors: list[InputError]
    warnings: list[InputError]
    utterances: int = 0
    speaker_seconds: dict[str, float] = field(default_factory=dict)
    words: Counter[str] = field(default_factory=Counter)
    missing_words: Counter[str] | None = None
    rare_phones: dict[str, int] = field(default_factory=dict)
    removed: Counter[str] = field(default_factory=Counter)
    merged: dict[str, list[str]] = field(default_factory=dict)
    lexicon: Lexicon | None = None
    listed_words: list[str] = field(default_factory=list)

    @property
    def minutes(self) -> float:
        return sum(self.speaker_seconds.values()) / 60

    def __str__(self) -> str:
        lines = [*(f"error: {each}" for each in self.errors), *(f"warning: {each}" for each in self.warnings)]
        summary = self._summary() if self.words else {}
        if self.lexicon:
            said = ((word, " ".join(map(str, variants[0].phones))) for word, variants in self.lexicon.items())
            summary["lexicon"] = f"{len(self.lexicon)} words: {_counted(said)}"
        if self.listed_words:
            summary["listed words"] = f"{len(self.listed_words)}: {some_of(self.listed_words)}"
        summary["problems"] = f"errors {len(self.errors)}, warnings {len(self.warnings)}"
        return "\n".join(
            [*lines, *([""] if lines else []), *(f"{name + ':':<15}{text}" for name, text in summary.items())]
        )

    def _summary(self) -> dict[str, str]:
        speakers = sorted(self.speaker_seconds.items(), key=lambda item: -item[1])
        missing = "no lexicon, so all are said as they are spelt"
        if self.missing_words is not None:
            share = self.missing_words.total() / self.words.total()
            missing = (
                f"{len(self.missing_words)}, {share:.1%} of those spoken: {_counted(self.missing_words.most_common())}"
            )
        return {
            "speech": f"{self.minutes:.1f} minutes in {self.utterances} usable utterances",
            "speakers": f"{len(speakers)}: {_counted((name, f'{seconds / 60:.1f} min') for name, seconds in speakers)}",
            "words": f"{self.words.total()} spoken, {len(self.words)} different",
            "missing words": "none" if self.missing_words == Counter() else missing,
            "rare phones": _counted(self.rare_phones.items()),
            "removed": _counted((repr(mark), count) for mark, count in self.removed.most_common()),
            "merged": _counted((word, " ".join(forms)) for word, forms in self.merged.items()),
        }


def normalising_changes(corpus: Corpus, spellings: Collection[str]) -> tuple[Counter[str], dict[str, list[str]]]:
    """How often each mark is dropped, and the words that were typed in several ways, the least obvious first."""
    normalizer = Normalizer(spellings, corpus.language, corpus.sentences)
    removed, forms = Counter[str](), defaultdict(set)
    for token, count in Counter(token for each in corpus.sentences for token in normalizer.joined(each)).items():
        words = normalizer.token_words(token)
        if any(map(is_garbage, words)):
            continue
        for mark, lost in (Counter(token) - Counter("".join(words))).items():
            if not mark.isalnum():
                removed[mark] += lost * count
        if len(words) == 1:
            forms[words[0]].add(token.strip(_SENTENCE_MARKS))
    merged = {word: sorted(typed) for word, typed in sorted(forms.items()) if len(typed) > 1}
    return removed, dict(sorted(merged.items(), key=lambda item: -len({form.capitalize() for form in item[1]})))


def _counted(items: Iterable[tuple[str, object]]) -> str:
    return some_of([f"{name} ({detail})" for name, detail in items]) or "none"
