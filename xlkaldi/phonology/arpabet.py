"""ARPAbet, as CMUdict writes it, with TIMIT's extra allophones."""

import re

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


def arpabet_to_ipa(symbol: str) -> str | None:
    """One phone, in either case, or None if there is no such phone. Stress only tells ə from ʌ, and ɚ from ɝ."""
    symbol = symbol.upper()
    return _UNSTRESSED.get(symbol) or _NUCLEI.get(re.sub("[012]$", "", symbol)) or _CONSONANTS.get(symbol)
