"""ARPAbet and X-SAMPA, which write phones in ASCII, converted to the IPA."""

import re

# ARPAbet as CMUdict writes it, with TIMIT's extra allophones.
_VOWELS = {"IY": "i", "IH": "ɪ", "EH": "ɛ", "AE": "æ", "AA": "ɑ", "AO": "ɔ", "UH": "ʊ", "UW": "u", "AH": "ʌ", "ER": "ɝ"}
_DIPHTHONGS = {"EY": "eɪ", "AY": "aɪ", "OY": "ɔɪ", "AW": "aʊ", "OW": "oʊ"}
_WEAK_NUCLEI = {"AX": "ə", "AXR": "ɚ", "IX": "ɨ", "UX": "ʉ", "EL": "l̩", "EM": "m̩", "EN": "n̩", "ENG": "ŋ̩"}
_NUCLEI = _VOWELS | _DIPHTHONGS | _WEAK_NUCLEI
_UNSTRESSED = {"AH0": "ə", "ER0": "ɚ"}
_CONSONANTS = (
    {letter: letter.lower() for letter in "PBTDKGFVSZMNLW"}
    | {"CH": "tʃ", "JH": "dʒ", "TH": "θ", "DH": "ð", "SH": "ʃ", "ZH": "ʒ", "HH": "h", "NG": "ŋ", "R": "ɹ", "Y": "j"}
    | {"DX": "ɾ", "NX": "ɾ̃", "HV": "ɦ", "WH": "ʍ", "Q": "ʔ"}
)


def _paired(codes: str, ipa: str, pattern: str = "{}") -> dict[str, str]:
    return {pattern.format(code): character for code, character in zip(codes, ipa, strict=True)}


# X-SAMPA.
_LETTERS = (
    {letter: letter for letter in "abcdefghijklmnopqrstuvwxyz"}
    | _paired("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ɑβçðɛɱɣɥɪɲɬʎɯŋɔʋɒʁʃθʊʌʍχʏʒ")
    | _paired("123456789@{}&?", "ɨøɜɾɫɐɤɵœəæʉɶʔ")
    | _paired("hjlprsvxz", "ɦʝɺɸɹɕʋɧʑ", "{}\\")
    | _paired("BGHIJKLMNORUX", "ʙɢʜᵻɟɮʟɰɴʘʀᵿħ", "{}\\")
    | _paired("3@?<>!|=", "ɞɘʕʢʡǃǀǂ", "{}\\")
    | _paired("tdnszlr", "ʈɖɳʂʐɭɽ", "{}`")
    | _paired("ptckqbdg", "ƥƭƈƙʠɓɗɠ", "{}_<")
    | {"r\\`": "ɻ", "|\\|\\": "ǁ", "d`_<": "ᶑ", "J\\_<": "ʄ", "G\\_<": "ʛ"}
)
_MARKS = (
    _paired("hwjGnl>", "ʰʷʲˠⁿˡʼ", "_{}")
    | _paired("0vtk", "\u0325\u032c\u0324\u0330", "_{}")  # phonation
    | _paired("damNe", "\u032a\u033a\u033b\u033c\u0334", "_{}")  # place
    | _paired('+-roAqOc"x', "\u031f\u0320\u031d\u031e\u0318\u0319\u0339\u031c\u0308\u033d", "_{}")  # quality
    | _paired("=^~X}", "\u0329\u032f\u0303\u0306\u031a", "_{}")
    | _paired("=~`':", "\u0329\u0303˞ʲː")
    | {":\\": "ˑ", "_?\\": "ˤ", "_": "\u0361"}
)
_TONES = (
    _paired("THMLBRF/\\", "\u030b\u0301\u0304\u0300\u030f\u030c\u0302\u030c\u0302", "_{}")
    | {"_R_F": "\u1dc8"}
    | _paired("123456", "123456", "_{}")
)
# A hyphen keeps two letters from being read as one phone, as a syllable break does.
_PROSODY = _paired('"%.-|^!#', "ˈˌ..|ꜛꜜ#") | {"-\\": "‿", "<R>": "↗", "<F>": "↘"}
_IPA = _LETTERS | _MARKS | _TONES | _PROSODY
_CODE = re.compile("|".join(map(re.escape, sorted(_IPA, key=len, reverse=True))))


def arpabet_to_ipa(symbol: str) -> str | None:
    """One phone, in either case, or None if there is no such phone. Stress only tells ə from ʌ, and ɚ from ɝ."""
    symbol = symbol.upper()
    return _UNSTRESSED.get(symbol) or _NUCLEI.get(re.sub("[012]$", "", symbol)) or _CONSONANTS.get(symbol)


def xsampa_to_ipa(text: str) -> str | None:
    """One phone or several, or None if some of `text` is not X-SAMPA."""
    codes = _CODE.findall(text)
    return "".join(_IPA[code] for code in codes) if "".join(codes) == text else None
