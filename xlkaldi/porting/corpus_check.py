"""All that is wrong with a corpus and its lexicon, found without training."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from xlkaldi.corpus import Corpus, Utterance
from xlkaldi.corpus.corpus import check_length, check_transcripts
from xlkaldi.corpus.reading import Problems
from xlkaldi.lexicon import Lexicon
from xlkaldi.lexicon.entries import Omissions
from xlkaldi.lexicon.word_lists import Dictionary, read_dictionary, read_words
from xlkaldi.porting import checks
from xlkaldi.porting.findings import Findings, normalising_changes
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import some_of, track
from xlkaldi.spelling import Guesser
from xlkaldi.text.garbage import is_garbage

MOST_PHONES_A_SECOND = 33  # a phone takes three frames of 10 ms
RARE = 10  # instances of a phone, which last about the 0.6 s that it needs for states of its own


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
    heard = Counter(phone for word in spoken.elements() if word in lexicon for phone in lexicon[word][0].phones)
    rare = sorted((heard[phone], str(phone)) for phone in lexicon.phones if heard[phone] < RARE)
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
            problems.warn(each.origin, "the audio is digital silence, yet has words", "Check the times and --channel")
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
