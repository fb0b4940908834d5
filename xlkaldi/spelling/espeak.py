"""Pronunciations from eSpeak NG."""

import re
import subprocess
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from xlkaldi.phonology import Phone
from xlkaldi.phonology.alphabets import xsampa_to_ipa
from xlkaldi.phonology.ipa import LETTERS
from xlkaldi.phonology.phone import RAISED, TONE, parse_tokens
from xlkaldi.runtime.errors import InputError, SetupError, parameter
from xlkaldi.spelling.speller import Phones

# "(en)" marks a switch to another language's rules, and "?" a sound that eSpeak has no IPA for.
_UNRELIABLE = re.compile(r"[(?]")
_MODIFIERS = "ʲʰʷː"
_VOWEL = f"[{''.join(letter for letter, segment in LETTERS.items() if segment.is_vowel)}]"
# Where a voice gives no IPA for a phoneme, the marks of eSpeak's own ASCII name for it come through.
_LEAKED_MARKS = {
    "b`": "ɓ",
    "d`": "ɗ",
    "ɡ`": "ɠ",
    "`": "ʼ",
    r"ts\.": "ʈʂ",
    r"s\.": "ʂ",
    r"r\.": "ɽ",
    r"\.": "˞",
    r"\[": "\u032a",
    ":": "ː",
    r"n\^": "ɲ",
    rf"(?<={_VOWEL})[-^]": "\u0306",
    r"\^": "ʲ",
    "-": "\u0320",
    '"': "\u0308",
    "#": "\u0325",
    "_h": "ʰ",
    r"\+": "˥",
    "Φ": "ɸ",
    rf"(?<={_VOWEL})nɡ$": " ŋ",
    r"[_|\u200d]": "",
}
# Where the IPA that a voice prints would mislead the mapping of phones between languages.
_MISPRINTS = {
    "ar": {".": "ˤ", "s̪-": "s̪"},
    "cmn": {"ts.h": "ʈʂʰ", "i.": "ɻ̩", "onɡ": "ʊ ŋ", "o-": "ɤ"},
    "da": {"?": "ʔ"},
    "es": {"pː": "p"},
    "fr": {"-": ""},
    "hak": {"i.": "ɻ̩"},
    "is": {"tl#": "tɬ"},
    "it": {"ss": "sː"},
    "ko": {"q-": "k͈", "t-": "t͈", "p-": "p͈", "s-": "s͈"},
    "ky": {"oe": "ø", "l-": "ɫ"},
    "ru": {"ɭ": "l", "y": "ɨ", "ja": "j a", "ju": "j u", 'u"': "u", "ɪ^": "ɪ"},
}
# Phonemes, by eSpeak's names, that a voice prints as it does another, or not at all.
_BY_NAME = {
    "ar": {"Z": "ðˤ"},
    "ba": {"G": "ɣ"},
    "cv": {"@": "ə"},
    "de": {"UR": "ʊɐ"},
    "hy": {"r": "ɾ"},
    "hyw": {"r": "ɾ"},
    "ko": {"tS;-": "tɕ͈"},
    "ku": {"E#": "æ"},
    "mk": {"dz": "dz"},
    "ml": {"d.#": "ɖʱ"},
    "om": {"y": "j", "y:": "jː"},
    "si": {"n.#": "ᶯ", "n^#": "ᶮ"},
    "ta": {"U:": "ʉː"},
    "tk": {"@:": "ɯː"},
}
# Tones that a voice names otherwise beside another tone, or at the end of a phrase.
_ONE_TONE = {"cmn": {"21": "214", "53": "51", "22": "11", "33": "11", "44": "11"}, "vi": {"7": "1"}}
# Names that print no phone of their own: pauses, a glide between vowels, and modifiers.
_UNPRINTED = re.compile(r"[_#<>;~].*")
_VOICE = re.compile(r"\w[\w+-]*")


@dataclass(frozen=True)
class Espeak:
    """`voice` is one of `espeak-ng --voices`."""

    voice: str

    def __post_init__(self) -> None:
        if not _VOICE.fullmatch(self.voice):
            fix = "Name one of `espeak-ng --voices`, as in espeak:sw"
            raise InputError(parameter("spelling"), f"{self.voice!r} is not a voice", fix)

    def say(self, words: Collection[str]) -> dict[str, Phones]:
        lexicon = espeak_lexicon(words, self.voice)
        return {word: tuple(map(Phone.parse, phones.split())) for word, (phones,) in lexicon.items()}

    def refusal(self, word: str) -> InputError:
        fix = (
            f"Give it in {parameter('lexicon')}, or check the voice: "
            f"Mandarin's is cmn-latn-pinyin, and ja reads only kana"
        )
        return InputError(repr(word), f"eSpeak NG does not read it with the voice {self.voice}", fix)


def espeak_lexicon(words: Iterable[str], voice: str) -> dict[str, list[str]]:
    """A pronunciation of each word, leaving out those that eSpeak NG does not read as the voice's language."""
    ordered = sorted(set(words))
    printed = zip(ordered, _read_aloud(ordered, voice, "--ipa"), _read_aloud(ordered, voice, "-x"), strict=True)
    said = {word: parse_phones(ipa, names, voice) for word, ipa, names in printed}
    return {word: [" ".join(phones)] for word, phones in said.items() if phones}


def parse_phones(ipa: str, names: str = "", voice: str = "") -> list[str]:
    """The phones in a line of eSpeak NG's IPA; none if the line is unreliable.

    `names` is the same line in eSpeak's own notation, which alone tells some phonemes and tones apart.
    """
    language = re.split("[-+]", voice.lower())[0]
    # A modifier that eSpeak prints alone belongs to the phone before it.
    tokens = re.sub(rf"\s+(?=[{_MODIFIERS}])", "", re.sub("[ˈˌ]", "", ipa)).split()
    named = [name for name in re.sub("[',%=]", "", names).split() if not _UNPRINTED.fullmatch(name)]
    respelt = (
        _respelt(token, name, language)
        for token, name in zip(tokens, named if len(named) == len(tokens) else tokens, strict=True)
    )
    # The nasal of a prenasalised stop is printed alone too.
    line = re.sub("(?<!\\S)([ᵐⁿᶯᶮᵑ]) ", r"\1", " ".join(respelt))
    if _UNRELIABLE.search(line):
        return []
    phones = parse_tokens(filter(None, (token.lstrip(_MODIFIERS) for token in line.split())))
    return [str(phone) for phone in phones if not TONE.fullmatch(phone.symbol)]


def _respelt(token: str, name: str, language: str) -> str:
    """One phoneme in IPA, with any tone after a space."""
    tone = ""
    # The IPA has only the first digit of a tone's name, and prints a 3 as ɜ.
    if found := re.fullmatch("(.+)([0-9ɜ])", token):
        token, first = found[1], found[2].replace("ɜ", "3")
        tone = whole[0] if (whole := re.search(f"{first}[0-9]*$", name)) else first
        tone = _ONE_TONE.get(language, {}).get(tone, tone)
    if meant := _BY_NAME.get(language, {}).get(name):
        token = meant + "ʲ" * token.endswith("ʲ")
    for written, meant in _MISPRINTS.get(language, {}).items():
        token = token.replace(written, meant)
    # eSpeak's capitals have their values in X-SAMPA.
    token = re.sub("[A-Z]", lambda capital: xsampa_to_ipa(capital[0]) or "?", re.sub("[0-9]", "", token))
    for mark, meant in _LEAKED_MARKS.items():
        token = re.sub(mark, meant, token)
    return f"{token} {tone.translate(RAISED)}".strip()


def _read_aloud(words: list[str], voice: str, notation: str) -> list[str]:
    """One line for each word, in the `notation` that an option of eSpeak NG names."""
    if not words:
        return []
    try:
        output = subprocess.run(
            ["espeak-ng", "-q", notation, "--sep= ", "-b", "1", "-v", voice],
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
            f"Name one of `espeak-ng --voices`, or give {parameter('lexicon')}."
        ) from None
    lines = output.splitlines()
    if len(lines) == len(words):
        return lines
    if len(words) == 1:
        return [" ".join(lines)]
    # A very long word takes several lines; halving the list finds it.
    half = len(words) // 2
    return _read_aloud(words[:half], voice, notation) + _read_aloud(words[half:], voice, notation)
