"""More speech, text or words: ranked by this run's own figures. No gain is predicted."""

from dataclasses import dataclass

from xlkaldi.report.dev_errors import Cause, DevErrors
from xlkaldi.report.facts import Facts
from xlkaldi.report.markup import counted

SPEECH, TEXT, WORDS = "More transcribed speech", "More text", "More words, and checked pronunciations"
FEW_NEW_WORDS = 0.05  # of running words
# Text brings new words as a list does, and their contexts too, so it comes first in a tie.
BEARS_ON = {
    SPEECH: (Cause.MISHEARD,),
    TEXT: (Cause.NEW, Cause.UNUSED, Cause.HOMOPHONE),
    WORDS: (Cause.NEW, Cause.GUESSED),
}


@dataclass(frozen=True)
class Advice:
    title: str
    errors: int | None  # those of dev that it bears on
    reasons: list[str]
    command: str


def ranked_advice(facts: Facts) -> list[Advice]:
    errors, verb = facts.errors, "train" if facts.command == "train" else "port"
    again = f"xlkaldi {verb} recordings/" if errors else "xlkaldi port"
    speech = "xlkaldi adapt model" if facts.command == "adapt" else f"xlkaldi {verb}"
    words = "--words words.txt" + " --lexicon corrected.txt" * bool(facts.guessed)
    parts = {
        SPEECH: (_of_speech(facts), f"{speech} recordings/"),
        TEXT: (_of_text(facts), f"{again} --text stories.txt"),
        WORDS: (_of_words(facts), f"{again} {words}" if errors else f"{again} --text stories.txt {words}"),
    }
    reach = {title: sum(errors.causes[cause] for cause in BEARS_ON[title]) for title in parts} if errors else {}
    order = sorted(reach, key=lambda title: -reach[title]) or _order_without_speech(facts)
    return [Advice(title, reach.get(title), parts[title][0], f"{parts[title][1]} --out model2") for title in order]


def _order_without_speech(facts: Facts) -> list[str]:
    """A new word is a sure error and a guess only a possible one. With no given words, guesses may do as well."""
    some_given = len(facts.guessed) < len(facts.lexicon)
    guesses_first = some_given and _single_share(facts) < FEW_NEW_WORDS < _guessed_share(facts)
    return [SPEECH, WORDS, TEXT] if guesses_first else [SPEECH, TEXT, WORDS]


def _single_share(facts: Facts) -> float:
    """Good and Turing's estimate of the share of new words in more of the same text."""
    return sum(count == 1 for count in facts.uses.values()) / max(facts.uses.total(), 1)


def _guessed_share(facts: Facts) -> float:
    """Of the running words, or of the lexicon where there are none."""
    if not facts.uses:
        return len(facts.guessed) / len(facts.lexicon)
    return sum(facts.uses[word] for word in facts.guessed) / facts.uses.total()


def _of_speech(facts: Facts) -> list[str]:
    if not facts.errors:
        return ["The model has heard none of your language. Transcribe a few minutes, which also gives an error rate."]
    reasons = [
        f"The model has learnt from {facts.summary.training_minutes:.1f} minutes.",
        "Correct its transcripts of further recordings, and add them to the folder.",
    ]
    models_transcripts = facts.command != "adapt" and _learns_transcripts(facts)
    return reasons + ["What you transcribe counts as text too."] * models_transcripts


def _learns_transcripts(facts: Facts) -> bool:
    """A language model that was given is used as it is, unless there is text to mix with it."""
    return bool(facts.spoken and (facts.written or not facts.own_lm))


def _of_text(facts: Facts) -> list[str]:
    sources = [f"{counted(facts.spoken.total(), 'word')} of transcripts"] * _learns_transcripts(facts)
    sources += [f"{counted(facts.written.total(), 'word')} of text"] * bool(facts.written)
    sources += ["the language model that you gave"] * facts.own_lm
    reasons = [f"It knows which words follow which from {' and '.join(sources)}."]
    if facts.command == "adapt":
        reasons = ["Adapting changes neither the words nor what the model knows of their order."]
    if not facts.errors and facts.uses:
        reasons.append(f"Words seen only once are {_single_share(facts):.0%} of the text; about as many will be new.")
    return [*reasons, "Any text in the same spelling will do, with no audio: stories, field notes, a translation."]


def _of_words(facts: Facts) -> list[str]:
    reasons = [f"The lexicon has {counted(len(facts.lexicon), 'word')}. A word list or a LIFT dictionary adds more."]
    if facts.guessed:
        reasons.append(f"The pronunciations of {len(facts.guessed):,} are guessed.")
        if facts.errors:
            reasons.append(_of_guesses(facts.errors))
        elif facts.uses:
            reasons.append(f"Those words are {_guessed_share(facts):.0%} of the text.")
    return reasons


def _of_guesses(errors: DevErrors) -> str:
    if not errors.can_judge_guesses:
        scarce = "guessed" if errors.guessed.words < errors.given.words else "given"
        return f"The test has too few words with {scarce} pronunciations to tell whether the guesses cost anything."
    rates = f"{errors.guessed.rate:.0%} of the time, and the others {errors.given.rate:.0%}"
    return f"In the test, such words were misheard {rates}. Only an excess is blamed on the guesses."
