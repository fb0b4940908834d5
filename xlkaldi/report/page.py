"""report.html: how good a recogniser is, and what to do next."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from xlkaldi.report import linguistics
from xlkaldi.report.advice import Advice, ranked_advice
from xlkaldi.report.facts import Facts
from xlkaldi.report.markup import bar, counted, document, table, tag, word

FEW_ERRORS = 50
GLOSSES = {
    "bootstrap": "learns from your speech; other languages only show where its sounds lie",
    "sce": "borrows the sounds of other languages, and moves them towards your speech",
    "pdts": "borrows sounds, and adds contexts that your speech has",
    "ts-ctm": "takes the contexts from your language, and their sounds from others",
    "target-only": "learns from your speech alone",
    "revised-lexicon": "the winner, with pronunciations corrected from the speech",
    "before": "the model that you gave",
    "after": "this model",
}


def report_page(facts: Facts) -> str:
    sections = {
        "accuracy": ("How often it is wrong", _accuracy),
        "advice": ("What would help most next", _advice),
        "confusions": ("What it confuses", linguistics.confusions),
        "guesses": ("Guessed pronunciations", linguistics.guesses),
        "methods": ("How it was made", _methods),
        "map": ("Phone map", linguistics.phone_map),
    }
    shown = (
        tag("section", tag("h2", title), *parts, id=name)
        for name, (title, section) in sections.items()
        if (parts := list(section(facts)))
    )
    return document("Your speech recogniser", *shown)


def _accuracy(facts: Facts) -> Iterator[Element]:
    summary = facts.summary
    if not facts.errors:
        yield tag("p", "That is not known: it was made with no speech in your language, so nothing could test it.")
        return
    counts, (low, high) = facts.errors.counts, summary.interval
    yield tag("p", tag("strong", f"{summary.wer:.1f}%"), " word error rate", kind="headline")
    if counts.utterances > 1:
        yield bar(high, low)
        yield tag("p", tag("span", "0%"), tag("span", "100%"), kind="note scale")
        yield tag("p", f"For speech like this, the true rate is likely {low:.1f}% to {high:.1f}% (the 95% interval).")
    yield tag(
        "p",
        f"It was tested on {summary.dev}. Of {counted(counts.words, 'word')}, it replaced {counts.substitutions:,} "
        f"and missed {counts.deletions:,}, and it added {counts.insertions:,}. One wrong letter or accent makes a "
        f"word wrong; counted by characters, the error rate is {counts.cer:.1f}%.",
    )
    if summary.unknown_words:
        fate = "It spells those from pieces of others." if summary.pieces else "It can't write a word that is new."
        yield tag("p", f"{summary.unknown_words:.1f}% of the test's words counted as new to it. {fate}")
    if facts.suspects:
        left_out = f"Training left out {counted(facts.suspects, 'utterance')} whose transcript doesn't fit the audio."
        yield tag("p", f"{left_out} They are listed outside the model's folder.")
    tuned = "" if facts.command == "adapt" else "The same speech tuned the model, which flatters it a little. "
    yield tag("p", f"{tuned}Other voices, rooms and topics usually get more errors.", kind="note")


def _advice(facts: Facts) -> Iterator[Element]:
    total = facts.errors.counts.errors if facts.errors else 0
    if not facts.errors:
        yield tag("p", "With no errors to count, speech comes first, and the order of the others is rough.")
    elif not total:
        yield tag("p", "The test had no errors, so it can't rank these. Try it on harder speech.")
    else:
        rows = (
            (cause.value, f"{count:,}", bar(100 * count / total)) for cause, count in facts.errors.causes.most_common()
        )
        yield table((f"Likely cause of the test's {counted(total, 'error')}", "Errors", ""), rows, figures=[1])
        doubt = " With so few errors, the order could be chance." * (total < FEW_ERRORS)
        yield tag(
            "p",
            "Each step below is ranked by the errors that it bears on, and will remove only some of them. "
            f"New words count for both text and words.{doubt}",
        )
    yield tag("ol", *(_step(advice, total) for advice in ranked_advice(facts)))
    yield tag("p", "Put in your own file names, and keep the other options that you used.", kind="note")


def _step(advice: Advice, total: int) -> Element:
    parts = [tag("p", " ".join(advice.reasons)), tag("pre", advice.command, translate="no")]
    if total and advice.errors is not None:
        parts.insert(0, tag("p", f"Bears on {counted(advice.errors, 'error')}, {advice.errors / total:.0%} of all."))
    return tag("li", tag("h3", advice.title), *parts)


def _methods(facts: Facts) -> Iterator[Element]:
    summary = facts.summary
    speech = f"{summary.training_minutes:.1f} minutes of speech" if summary.training_minutes else "no speech"
    yield tag("p", "By the method ", tag("b", summary.method), f", with {summary.features} features and {speech}.")
    if summary.compared:
        rows = (
            (_method(name, chosen=name == summary.method), f"{wer:.1f}%", bar(wer))
            for name, wer in summary.compared.items()
        )
        yield table(("Compared on the test speech", "Word errors", ""), rows, figures=[1])
    if summary.compared and facts.command != "adapt":
        yield tag(
            "p",
            "The first is kept unless another beats it by more than chance. "
            "Only the winner is then finished, so the figure at the top may differ.",
            kind="note",
        )
    yield from (tag("p", word(note)) for note in summary.notes)


def _method(name: str, chosen: bool) -> Element:
    return tag("div", tag("b", f"{name} (chosen)") if chosen else name, tag("small", GLOSSES.get(name, "")))
