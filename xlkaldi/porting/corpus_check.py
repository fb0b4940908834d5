"""`check`: all that is wrong with a corpus and its lexicon, found without training."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.corpus.corpus import check_length, check_transcripts
from xlkaldi.corpus.reading import Problems
from xlkaldi.lexicon import Lexicon
from xlkaldi.lexicon.entries import Omissions
from xlkaldi.lexicon.word_lists import Dictionary, read_dictionary, read_words
from xlkaldi.porting import checks
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import some_of, track
from xlkaldi.spelling import Guesser
from xlkaldi.text import Normalizer
from xlkaldi.text.garbage import is_garbage

_SENTENCE_MARKS = '.,;!"()[]«»“”„¿¡…'
MOST_PHONES_A_SECOND = 33  # a phone takes three frames of 10 ms
RARE = 10  # instances of a phone, which last about the 0.6 s that it needs for states of its own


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


def check_corpus(
    path: str | os.PathLike[str],
    lexicon: Path | None = None,
    *,
    word_lists: Sequence[Path] = (),
    alphabet: str = "ipa",
    **reading: Any,
) -> Findings:
    """`reading` is for `Corpus.read`. With no `lexicon`, phones are those that the letters suggest."""
    problems, corpus, dictionary = Problems(gathering=True), None, Dictionary(Lexicon({}), [])
    with problems.contained():
        corpus = Corpus.read(path, problems=problems, **reading)
    findings = Findings(problems.errors, problems.warnings)
    encoding, omissions = reading.get("encoding", "utf-8"), Omissions()
    if lexicon:
        with problems.contained():
            dictionary = read_dictionary(lexicon, encoding, alphabet, omissions)
            findings.lexicon = dictionary.lexicon
    for each in word_lists:
        with problems.contained():
            dictionary.words.extend(read_words(each, encoding, omissions))
    findings.listed_words = sorted(set(dictionary.words))
    for notice in omissions.notices:
        problems.warn(notice.place, notice.problem, notice.fix)
    for fault in omissions.faults:
        problems.warn(fault.place, f"left out this line, as {fault.problem}", fault.fix)
    if corpus:
        with problems.contained():
            _examine(corpus, dictionary, problems, findings)
    return findings


def _examine(typed: Corpus, dictionary: Dictionary, problems: Problems, findings: Findings) -> None:
    given = dictionary.lexicon
    spellings = Vocabulary.gather(given, [typed], words=dictionary.words).spellings
    corpus = typed.normalized(spellings)
    findings.removed, findings.merged = normalising_changes(typed, spellings)
    spoken = Counter(word for each in corpus.sentences for word in each if not is_garbage(word))
    findings.words = spoken
    findings.missing_words = Counter({word: n for word, n in spoken.items() if word not in given}) if given else None
    lexicon = given or Guesser(given, sorted(spoken)).completed(spoken)
    phone_counts = Counter(phone for word in spoken.elements() if word in lexicon for phone in lexicon[word][0].phones)
    rare = sorted((phone_counts[phone], str(phone)) for phone in lexicon.phones if phone_counts[phone] < RARE)
    findings.rare_phones = {phone: count for count, phone in rare}

    usable = _check_audio(corpus, lexicon, problems)
    findings.utterances = len(usable)
    for each in usable:
        findings.speaker_seconds[each.speaker] = findings.speaker_seconds.get(each.speaker, 0) + each.audio.seconds
    check_transcripts(corpus)
    _warn_of_words(corpus, lexicon, bool(given), problems)
    with problems.contained():
        checks.check_language(spoken, given, corpus.origin)
    if usable or not problems.errors:
        checks.long_enough(corpus.subset(each.id for each in usable))


def _check_audio(corpus: Corpus, lexicon: Lexicon, problems: Problems) -> list[Utterance]:
    """The utterances that training can use. A fault of a whole recording is told once."""
    usable, faults = [], dict[str, tuple[InputError, list[Utterance]]]()
    for each in track(corpus.utterances, "Checking audio", len(corpus)):
        try:
            seconds = each.audio.seconds
            if not each.words:
                problems.warn(
                    each.origin, f"{each.id!r} has no transcript, so it is left out", "Add one to train on it"
                )
                continue
            check_length(each)
            samples = each.audio.read(each.audio.sample_rate)
        except InputError as error:
            faults.setdefault(str(error), (error, []))[1].append(each)
            continue
        if samples.min() == samples.max():
            problems.warn(
                each.origin,
                "the audio is digital silence, yet has words",
                f"Check the times and {parameter('channel')}",
            )
        elif (phones := _phone_count(each.words, lexicon)) > MOST_PHONES_A_SECOND * seconds:
            problem = f"the transcript, of {phones} phones, is too long for its {seconds:.2f} s"
            problems.warn(each.origin, problem, "Check its times, and that it belongs to this audio")
        else:
            usable.append(each)
    for fault, (first, *rest) in faults.values():
        source = "" if fault.place == first.origin else f"{fault.place}: "
        more = f" ({len(rest) + 1} utterances)" if rest else ""
        problems.fail(InputError(first.origin, f"{source}{fault.problem}{more}", fault.fix))
    return usable


def _phone_count(words: Sequence[str], lexicon: Lexicon) -> int:
    """At its shortest. A word with no pronunciation is taken to have a phone for each two letters."""
    lengths = (
        min(len(entry.phones) for entry in lexicon[word]) if word in lexicon else (len(word) + 1) // 2
        for word in words
        if not is_garbage(word)
    )
    return sum(lengths)


def _warn_of_words(corpus: Corpus, lexicon: Collection[str], is_given: bool, problems: Problems) -> None:
    told: set[str] = set()
    for each in corpus:
        new = [word for word in dict.fromkeys(each.words or ()) if word not in lexicon and word not in told]
        told.update(new := [word for word in new if not is_garbage(word)])
        guessable = [word for word in new if is_given and any(map(str.isalpha, word))]
        if guessable:
            problem = f"the lexicon lacks {some_of(list(map(repr, guessable)))}"
            problems.warn(
                each.origin, problem, "Correct the spelling or add an entry; else training guesses the phones"
            )
        if unsaid := [word for word in new if word not in guessable]:
            problem = f"nothing tells how to say {some_of(list(map(repr, unsaid)))}"
            problems.warn(each.origin, problem, "Write it in letters, or give it in a lexicon; else it counts as noise")
