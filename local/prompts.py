"""Prepares one language of Asterisk's telephone prompts, as Debian packages them."""

import gzip
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from local.command import run
from local.recordings import seconds_of
from local.splits import hold_out, training_splits
from local.table_form import Row, report, write_corpus
from local.words import spoken_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.spelling.espeak import espeak_lexicon


@dataclass(frozen=True)
class Language:
    sounds_folder: str
    voice: str
    digits: str
    # The Spanish transcripts mostly omit accents, and keeping the rest would spell one word in two ways.
    drops_accents: bool = False


LANGUAGES = {
    "en": Language("en_US_f_Allison", "en-us", "zero one two three four five six seven eight nine"),
    "es": Language("es_MX_f_Allison", "es-419", "cero uno dos tres cuatro cinco seis siete ocho nueve", True),
    "fr": Language("fr_CA_f_June", "fr", "zéro un deux trois quatre cinq six sept huit neuf"),
    "it": Language("it_IT_m_Carlo", "it", "zero uno due tre quattro cinque sei sette otto nove"),
    "ru": Language("ru_RU_f_IvrvoiceRU", "ru", "ноль один два три четыре пять шесть семь восемь девять"),
}
LONGEST_SECONDS = 30
TEST_MINUTES, DEV_MINUTES = 4, 2

# Tones, whose Italian descriptions read like speech; and letters and product names, said in no regular way.
UNUSABLE_NAME = re.compile(r"beep.*|.*-2tone|confbridge-(join|leave)|tt-monkeys|silence/.*|letters/.|spy-.*")
WITHOUT_ACCENTS = str.maketrans("áéíóúÁÉÍÓÚ", "aeiouAEIOU")
SYMBOL_NOTE = re.compile(r"\[\W?\]")
# Bracketed words are spoken in some prompts and not in others. Acronyms and web addresses are spelt out, or not.
UNCLEAR_TEXT = re.compile(r"[\[(<]|\b[A-ZА-Я]{2,}\b|\b[a-zA-Z]\.[a-zA-Z]\b|\w\.(com|org)\b")
SINGLE_DIGIT = re.compile(r"(?<!\w)(?<!\d[.,])[0-9](?!\w|[.,]\d)")


def spoken_sentences(transcript: str, language: Language) -> list[str]:
    """The sentences of a prompt, as words; none if the transcript does not show exactly what was said."""
    text = SYMBOL_NOTE.sub("", transcript)
    text = SINGLE_DIGIT.sub(lambda digit: language.digits.split()[int(digit[0])], text)
    if language.drops_accents:
        text = text.translate(WITHOUT_ACCENTS)
    if UNCLEAR_TEXT.search(text) or not spoken_words(text):
        return []
    return [" ".join(words) for part in re.split(r"[.!?]", text) if (words := spoken_words(part))]


def read_transcripts(listing: Path) -> dict[str, str]:
    """Each prompt's text by its name. A name listed twice is left out, since one of its texts is wrong."""
    try:
        lines = gzip.decompress(listing.read_bytes()).decode("utf-8-sig")
    except (OSError, EOFError, UnicodeDecodeError):
        raise InputError(listing, "is missing or damaged", "Unpack Debian's asterisk-core-sounds again") from None
    entries = re.findall(r"^([\w/-]+):(.*)", lines, re.MULTILINE)
    listings = Counter(name for name, _ in entries)
    return {name: text for name, text in entries if listings[name] == 1}


def prepare(root: Path, code: str, corpus: Path, seed: int = 0) -> None:
    """Write the language CODE to the folder CORPUS. ROOT holds the unpacked packages; it is / if they are installed."""
    if code not in LANGUAGES:
        raise InputError(code, "there are no prompts in this language", f"Choose from {', '.join(LANGUAGES)}")
    language = LANGUAGES[code]
    sounds = root.resolve() / "usr/share/asterisk/sounds" / language.sounds_folder
    speaker = language.sounds_folder.rpartition("_")[2].lower()
    transcripts = read_transcripts(root / f"usr/share/doc/asterisk-core-sounds-{code}/core-sounds-{code}.txt.gz")
    sentences = {}
    for name, transcript in sorted(transcripts.items()):
        audio = sounds / f"{name}.wav"
        spoken, seconds = spoken_sentences(transcript, language), seconds_of(audio)
        if spoken and 0 < seconds <= LONGEST_SECONDS and not UNUSABLE_NAME.fullmatch(name):
            row = Row(f"{code}-{name.replace('/', '-')}", f"{code}-{speaker}", audio, seconds, " ".join(spoken))
            sentences[row] = spoken
    lexicon = espeak_lexicon((word for row in sentences for word in row.text.split()), language.voice)
    rows = [row for row in sentences if all(word in lexicon for word in row.text.split())]
    if not rows:
        raise InputError(sounds, "there are no usable recordings", f"Unpack asterisk-core-sounds-{code}-wav too")
    test, rest = hold_out(rows, TEST_MINUTES, seed, sentences.__getitem__)
    dev, train = hold_out(rest, DEV_MINUTES, seed, sentences.__getitem__)
    write_corpus(corpus, rows, lexicon, {**training_splits(train, seed), "dev": dev, "test": test})
    report(corpus, rows, len(transcripts))


if __name__ == "__main__":
    run(prepare)
