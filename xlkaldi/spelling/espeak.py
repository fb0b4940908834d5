"""Pronunciations from eSpeak NG."""

import re
import subprocess
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from xlkaldi.phonology.transcription import parse_tokens
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.spelling.speller import Phones

# "(en)" marks a switch to another language's rules, and "?" a sound that eSpeak has no IPA for.
UNRELIABLE = re.compile(r"[(?]")
# Stress, tone numbers, and marks of eSpeak's own notation that leak into its IPA.
NOT_PHONES = re.compile(r"""[ˈˌ\d"^.:#_`|\u200d-]""")
# Where eSpeak's symbols would mislead the mapping of phones between languages.
CORRECTIONS = {
    "es": {"pː": "p"},
    "it": {"ss": "sː"},
    "ru": {"ɭ": "l", "y": "ɨ", "ja": "j a", "ju": "j u"},
    # A dot marks a retroflex, and ɜ is its misprint of a rising tone.
    "cmn": {"ts.h": "ʈʂʰ", "ts.": "ʈʂ", "s.": "ʂ", "i.": "ɻ̩", "ɜ": "", "onɡ": "ʊ ŋ"},
}
_VOICE = re.compile(r"\w[\w+-]*")


@dataclass(frozen=True)
class Espeak:
    """`voice` is one of `espeak-ng --voices`."""

    voice: str

    def __post_init__(self) -> None:
        if not _VOICE.fullmatch(self.voice):
            fix = "Name one of `espeak-ng --voices`, as in espeak:sw"
            raise InputError("--spelling", f"{self.voice!r} is not a voice", fix)

    def say(self, words: Collection[str]) -> dict[str, Phones]:
        said = {word: parse_tokens(phones.split()) for word, (phones,) in espeak_lexicon(words, self.voice).items()}
        return {word: phones for word, phones in said.items() if phones}

    def refusal(self, word: str) -> InputError:
        fix = "Give it in --lexicon, or check the voice: Mandarin's is cmn-latn-pinyin, and ja reads only kana"
        return InputError(repr(word), f"eSpeak NG does not read it with the voice {self.voice}", fix)


def espeak_lexicon(words: Iterable[str], voice: str) -> dict[str, list[str]]:
    """A pronunciation of each word, leaving out those that eSpeak NG does not read as the voice's language."""
    ordered = sorted(set(words))
    lexicon = {}
    for word, ipa in zip(ordered, _read_aloud(ordered, voice), strict=True):
        for written, meant in CORRECTIONS.get(voice.partition("-")[0], {}).items():
            ipa = ipa.replace(written, meant)
        if phones := parse_phones(ipa):
            lexicon[word] = [" ".join(phones)]
    return lexicon


def parse_phones(ipa: str) -> list[str]:
    """The phones in a line of eSpeak NG's output; none if the line is unreliable."""
    if UNRELIABLE.search(ipa):
        return []
    # A modifier that eSpeak prints alone belongs to the phone before it.
    joined = re.sub(r"(?<=[^\sʲʰʷː])\s+(?=[ʲʰʷː])", "", NOT_PHONES.sub("", ipa))
    return [phone.lstrip("ʲʰʷː") for phone in joined.split() if phone.lstrip("ʲʰʷː")]


def _read_aloud(words: list[str], voice: str) -> list[str]:
    """One line of IPA for each word."""
    if not words:
        return []
    try:
        output = subprocess.run(
            ["espeak-ng", "-q", "--ipa", "--sep= ", "-b", "1", "-v", voice],
            input="".join(f"{word}\n" for word in words),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=True,
        ).stdout
    except FileNotFoundError:
        raise SetupError("espeak-ng is not on PATH. Install eSpeak NG; a recipe does that itself.") from None
    except subprocess.CalledProcessError as error:
        raise SetupError(
            f"espeak-ng fails with the voice {voice!r}: {error.stderr.strip().rstrip('.')}. "
            "Name one of `espeak-ng --voices`, or give --lexicon."
        ) from None
    lines = output.splitlines()
    if len(lines) == len(words):
        return lines
    if len(words) == 1:
        return [" ".join(lines)]
    # A very long word takes several lines; halving the list finds it.
    return _read_aloud(words[: len(words) // 2], voice) + _read_aloud(words[len(words) // 2 :], voice)
