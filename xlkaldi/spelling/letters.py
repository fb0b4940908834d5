"""A word as letters with their marks and tones, and the likely sounds of each letter in any script."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from xlkaldi.lexicon.alphabets import opaque
from xlkaldi.phonology import Phone
from xlkaldi.phonology.ipa import DIACRITICS, LETTERS, ONSETS, TONE_ACCENTS, TONE_LETTERS

Sounds = tuple[str, ...]  # the tokens of a transcription: phones, or marks for the phone before

# Greek and Cyrillic letters that are typed for a Latin or IPA one.
LOOK_ALIKES = str.maketrans("εωαγφηιυοаеорсухіјәєԑ", "ɛɔɑɣɸŋɪʊoaeopcyxijəɛɛ")

_ACCENTED_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "HANGUL")
_VOWELS = {letter for letter, sound in LETTERS.items() if sound.is_vowel} | set("ǝɩɷαεηιουωаеиоуыэюяіәөү")
_NASALS = "mnŋ"
_ACUTE, _CIRCUMFLEX, _TILDE, _MACRON, _HOOK, _DOT_BELOW = "\u0301\u0302\u0303\u0304\u0309\u0323"
_NUKTA = 7  # a combining class
_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Thai and Lao write these vowels before the consonant that they follow.
_EARLY_VOWEL = re.compile("([เ-ไເ-ໄ])(.)")
# The i of き is not said in きょ.
SMALL_KANA = "ぁぃぅぇぉゃゅょゎ"

_LOGOGRAPHIC = ("CJK", "IDEOGRAPHIC", "TANGUT", "EGYPTIAN", "CUNEIFORM")
_ABUGIDAS = """DEVANAGARI BENGALI GURMUKHI GUJARATI ORIYA TAMIL TELUGU KANNADA MALAYALAM SINHALA MYANMAR KHMER TIBETAN
    BALINESE JAVANESE SUNDANESE BUGINESE TAGALOG CHAKMA LIMBU LEPCHA"""
_VIRAMA = 9  # a combining class
_VOWEL_MARKS = {"\u0303": "\u0303", "\u0328": "\u0303", "\u0304": "ː"}
_TONE_MARK = re.compile("MAI (EK|THO|TR?I|CH?ATT?AWA)$")


def _table(text: str) -> dict[str, list[Sounds]]:
    """Letters and their sounds. Commas part the choices, the likeliest first, and + joins phones."""
    pairs = (entry.rsplit("=", 1) for entry in text.split())
    return {key: [tuple(filter(None, each.split("+"))) for each in choices.split(",")] for key, choices in pairs}


# Any other letter of the IPA stands for itself.
LATIN = _table(
    """c=k,tʃ,ts,c g=ɡ j=j,dʒ,ʒ q=k,q y=i,ɨ,y ä=ɛ,æ å=o,ɔ ö=ø,œ ü=y ë=ə,ɛ ï=i,ɨ ı=ɯ ă=ə,ɐ â=ə,ɐ ê=e,ɪ ô=o,ʊ ơ=ɤ ư=ɯ
    ẹ=ɛ ọ=ɔ ị=ɪ ụ=ʊ ǝ=ə ɩ=ɪ ɷ=ʊ ñ=ɲ ń=ɲ ň=ɲ ņ=ɲ ṅ=ŋ ṇ=ɳ š=ʃ ş=ʃ ș=ʃ ṣ=ʃ,ʂ ś=ɕ ž=ʒ ż=ʒ ź=ʑ č=tʃ ć=tɕ ç=tʃ,s ċ=tʃ ĉ=tʃ
    ġ=dʒ ĝ=dʒ ǰ=dʒ ğ=ɣ ț=ts ţ=ts ṭ=ʈ ḍ=ɖ ṛ=ɽ ḷ=ɭ ḥ=ħ ł=w,ɬ ľ=ʎ ļ=ʎ ť=c ď=ɟ đ=d,dʑ ř=r̝ ß=s þ=θ ƴ=ʄ ƙ=kʼ ƒ=ɸ ƛ=tɬ
    '=ʔ ʼ=ʔ ʻ=ʔ ꞌ=ʔ ʾ=ʔ ʿ=ʕ ɂ=ʔ ?=ʔ :=ː ꞉=ː ·=ː -= == 7=ʔ 2=ʔ 3=ʕ
    !=ǃ |=ǀ /=ǀ #=ǂ ≠=ǂ ‡=ǂ +=ɨ @=ə ´=ʔ `=ʔ"""
)
DIGRAPHS = _table(
    """ch=tʃ,tʃʰ sh=ʃ zh=ʒ kh=kʰ,x gh=ɣ ph=pʰ th=tʰ,θ dh=ð bh=β lh=ʎ nh=ɲ ny=ɲ ng=ŋ ng'=ŋ ts=ts dz=dz tz=ts tx=tʃ
    dj=dʒ dž=dʒ tš=tʃ tʃ=tʃ dʒ=dʒ tch=tʃ tsh=tsʰ sch=ʃ sz=ʃ cz=tʃ kp=kp gb=ɡb pf=pf bv=bv ||=ǁ //=ǁ"""
)
# Where a letter's romanisation hides its sound.
OTHER_SCRIPTS = _table(
    """й=j ы=ɨ ь=ʲ ъ=ɤ е=e э=ɛ ё=j+o щ=ɕ ә=æ ө=ø ү=y ң=ŋ қ=q ғ=ʁ θ=θ δ=ð γ=ɣ χ=x υ=i ς=s
    ا=aː آ=ʔ+aː ى=aː ة=a ع=ʕ ح=ħ ث=θ ذ=ð ص=sˤ ض=dˤ ط=tˤ ظ=ðˤ ّ=ː א=ʔ ע=ʕ
    ᄋ= ᅥ=ʌ ᅧ=j+ʌ ᅳ=ɯ ᅢ=ɛ ᅤ=j+ɛ ᅫ=w+ɛ ᅬ=w+e ᄁ=k͈ ᄄ=t͈ ᄈ=p͈ ᄊ=s͈ ᄍ=tɕ͈ っ=ʔ ん=ɴ ー=ː を=o"""
)
# How romanisations and Unicode's names spell sounds.
ROMANISED = _table("sh=ʃ zh=ʒ ch=tʃ kh=x gh=ɣ th=tʰ ph=pʰ dh=ð ts=ts dz=dz ng=ŋ ny=ɲ c=ts j=dʒ y=j g=ɡ '=ʔ `=ʕ")
INDIC = ROMANISED | _table(
    """kh=kʰ gh=ɡʱ c=tʃ ch=tʃʰ jh=dʒʱ tt=ʈ tth=ʈʰ dd=ɖ ddh=ɖʱ nn=ɳ nnn=n dh=dʱ bh=bʱ ll=ɭ lll=ɻ rr=r ss=ʂ
    a=ə aa=aː ii=iː uu=uː ee=eː oo=oː"""
)
INHERENT_VOWEL = INDIC["a"][0]


class Letter(NamedTuple):
    text: str
    tone: str = ""


@cache
def script_of(character: str) -> str:
    """The first word of its Unicode name, such as LATIN or CJK."""
    return unicodedata.name(character, "UNNAMED").partition(" ")[0]


def is_positional_form(letter: str) -> bool:
    """Whether it is the shape that another letter takes in some places, and so has the same sound."""
    return bool(re.search("VOWEL SIGN|JONGSEONG|HIRAGANA LETTER SMALL|FINAL", unicodedata.name(letter[0], "")))


class Accents:
    """Which accents mark tone, judging by all those that `words` have."""

    def __init__(self, words: Iterable[str]) -> None:
        text = unicodedata.normalize("NFD", " ".join(words).lower())
        self._tones = dict(TONE_ACCENTS)
        if text.count(_HOOK) > text.count(" ") / 50:  # as in Vietnamese, whose circumflex makes other vowels
            del self._tones[_CIRCUMFLEX]
            self._tones |= {_HOOK: "˧˩˧", _TILDE: "˧˥", _DOT_BELOW: "˨˩"}
        elif self._tones.keys() & set(re.findall("(?<=[aeiou]).", text)) == {_MACRON}:
            del self._tones[_MACRON]  # alone, it marks length
        # Beside ś, ń is a consonant of its own.
        self._bearers = _VOWELS if f"s{_ACUTE}" in text else _VOWELS | set(_NASALS)

    def letters(self, word: str) -> list[Letter]:
        letters: list[Letter] = []
        for character in _characters(word):
            if not letters or not _joins(character):
                letters.append(Letter(character))
                continue
            text, tone = letters[-1]
            bare = text[0].lower()
            if character in self._tones and bare in self._bearers and text + character != "n\u030c":
                letters[-1] = Letter(text, tone + self._tones[character])
            else:
                letters[-1] = Letter(text + character, tone)
        return [Letter(unicodedata.normalize("NFC", text), tone) for text, tone in letters]


def _characters(word: str) -> str:
    word = _EARLY_VOWEL.sub(r"\2\1", unicodedata.normalize("NFC", word).translate(_KATAKANA_TO_HIRAGANA))
    return "".join(
        unicodedata.normalize("NFD", each) if script_of(each) in _ACCENTED_SCRIPTS else each for each in word
    )


def _joins(character: str) -> bool:
    """Vowel signs combine too, but they are sounds of their own."""
    return script_of(character) == "COMBINING" or unicodedata.combining(character) == _NUKTA


def is_logographic(letter: str) -> bool:
    return script_of(letter[0]) in _LOGOGRAPHIC


def is_vowel(sounds: Sounds) -> bool:
    return any(segment.is_vowel for sound in sounds for segment in Phone.parse(sound).features)


def has_inherent_vowel(letter: str) -> bool:
    """Whether it is an abugida's consonant."""
    is_letter = script_of(letter[0]) in _ABUGIDAS.split() and unicodedata.category(letter[0]) == "Lo"
    return is_letter and not is_vowel(likely_sounds(letter)[0]) and "CHILLU" not in unicodedata.name(letter[0])


def replaces_inherent_vowel(letter: str) -> bool:
    return unicodedata.combining(letter[0]) == _VIRAMA or "VOWEL SIGN" in unicodedata.name(letter[0], "")


@cache
def likely_sounds(letter: str) -> list[Sounds]:
    """The choices, the likeliest first. A letter of unknown sound gets an opaque name, and a silent one nothing."""
    letter = letter.lower()
    if choices := LATIN.get(letter) or OTHER_SCRIPTS.get(letter):
        return choices
    if letter in LETTERS or letter in DIACRITICS or letter in ONSETS or letter in TONE_LETTERS:
        return [(letter,)]
    bare, *marks = list(unicodedata.normalize("NFD", letter))
    if marks and (len(letter) > 1 or script_of(bare) == "LATIN"):
        kept = "".join(_VOWEL_MARKS.get(mark, "") for mark in marks)
        return [(*each[:-1], each[-1] + kept) if is_vowel(each[-1:]) else each for each in likely_sounds(bare)]
    if _TONE_MARK.search(unicodedata.name(letter[0], "")):
        return [("¹²³⁴"[ord(letter[0]) % 4],)]
    sounds = _by_name(letter) or _read(_romanised(letter), ROMANISED)
    return [sounds if sounds or not letter.isalnum() else (opaque(letter),)]


def _romanised(letter: str) -> str:
    from anyascii import anyascii

    return anyascii(letter).lower()


def _by_name(letter: str) -> Sounds:
    """Unicode's names for Indic letters tell length and retroflexion, which a romanisation drops."""
    named = re.fullmatch(r"(\w+) (?:LETTER|VOWEL SIGN) ([A-Z]{1,4})", unicodedata.name(letter[0], ""))
    if not named or named[1] not in _ABUGIDAS.split():
        return ()
    return _read(re.sub("(?<=[^aeiou])[ao]$", "", named[2].lower()), INDIC)


def _read(romanised: str, table: Mapping[str, list[Sounds]]) -> Sounds:
    keys = "|".join(sorted(table, key=len, reverse=True))
    sounds: list[str] = []
    for part in re.findall(f"{keys}|[a-z]", romanised):
        if part == "'" and sounds and not is_vowel((sounds[-1],)):
            sounds[-1] += "ʼ"
        else:
            sounds += table.get(part, [(part,)])[0]
    return tuple(sounds)
