"""Numerals as words, by the rules of Unicode's CLDR, and the languages that have such rules."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

# By decimal mark and thousands separators: each language's code in Unicode's CLDR, and its English names.
_LANGUAGES = {
    (
        ".",
        ",",
    ): """ak:akan am:amharic ar:arabic ccp:chakma chr:cherokee cy:welsh ee:ewe en:english en_IN fa:persian:farsi
        fa_AF:dari fil:filipino:tagalog:tl ga:irish he:hebrew hi:hindi ja:japanese km:khmer ko:korean ms:malay
        mt:maltese my:burmese ne:nepali qu:quechua sw:swahili ta:tamil th:thai yue:cantonese yue_Hans
        zh:chinese:mandarin zh_Hant zu:zulu de_CH""",
    (",", "."): """az:azerbaijani bs:bosnian ca:catalan da:danish el:greek fo:faroese hr:croatian id:indonesian
        is:icelandic it:italian kl:greenlandic lb:luxembourgish lo:lao mk:macedonian nl:dutch ro:romanian
        sl:slovenian:slovene sr:serbian sr_Latn su:sundanese tr:turkish vi:vietnamese""",
    (",", ". "): """af:afrikaans be:belarusian bg:bulgarian cs:czech de:german eo:esperanto es:spanish et:estonian
        ff:fula fi:finnish fr:french fr_BE fr_CH hu:hungarian hy:armenian ka:georgian kk:kazakh ky:kyrgyz lt:lithuanian
        lv:latvian nn:nynorsk no:norwegian:nb pl:polish pt:portuguese pt_PT ru:russian se sk:slovak sq:albanian
        sv:swedish uk:ukrainian vec:venetian""",
}

# A longer run of digits is a code. Many languages' rules also end here.
_MOST_DIGITS = 12
_MOST_DECIMALS = 6  # the library takes a tiny fraction for none
_YEARS = range(1100, 2100)
_ARABIC_DECIMAL_MARK, _ARABIC_THOUSANDS_SEPARATOR = "٫", "٬"
_SPACED_THOUSANDS = re.compile(r"\d(?<![\w.,]\d)\d{0,2}(?: \d{3})+(?!\w)")


@dataclass(frozen=True)
class Language:
    code: str
    decimal_mark: str
    thousands_separators: str


_BY_NAME = {
    name.lower(): Language(entry.partition(":")[0], *marks)
    for marks, entries in _LANGUAGES.items()
    for entry in entries.split()
    for name in entry.split(":")
}


def find_language(name: str) -> Language | None:
    """The language with this code (`id`, `sv-SE`) or English name, in any case."""
    name = name.strip().lower().replace("-", "_")
    return _BY_NAME.get(name) or _BY_NAME.get(re.sub(r"_[a-z]{2}$", "", name))


class Numerals:
    """Reads whole numbers and decimals as one language writes them."""

    def __init__(self, language: Language) -> None:
        self._language = language
        separator = f"[{language.thousands_separators}'{_ARABIC_THOUSANDS_SEPARATOR}]"
        # Groups of two are India's lakhs and crores.
        grouped = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
        self._numeral = re.compile(rf"({grouped}|\d+)(?:[{language.decimal_mark}{_ARABIC_DECIMAL_MARK}](\d+))?")

    def joined(self, tokens: Sequence[str]) -> Sequence[str]:
        """`tokens`, with `10 000` as the one token `10'000` if the language separates thousands by spaces."""
        if " " not in self._language.thousands_separators:
            return tokens
        line, count = _SPACED_THOUSANDS.subn(_with_apostrophes, " ".join(tokens))
        return line.split() if count else tokens

    def readings(self, token: str) -> Iterator[str]:
        """The ways to say `token`, the usual one first and then other genders and cases. None if it is no numeral."""
        numeral = self._numeral.fullmatch("".join(str(unicodedata.decimal(each, each)) for each in token))
        if not numeral:
            return
        whole, fraction = re.sub(r"\D", "", numeral[1]), numeral[2]
        is_code = len(whole) > _MOST_DIGITS or (len(whole) > 1 and whole[0] == "0")
        if fraction:
            if not is_code and len(fraction) <= _MOST_DECIMALS and self._reads_decimals:
                yield from self._forms(f"{whole}.{fraction}" if int(fraction) else whole)
        elif is_code:
            yield " ".join(self._digits[int(digit)] for digit in whole)
        else:
            if whole == numeral[1] and int(whole) in _YEARS and int(whole) % 100:
                yield from self._forms(whole, FormatPurpose.YEAR)
            yield from self._forms(whole)

    def _forms(self, number: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> list[str]:
        try:
            result = self._engine.format_number(number, purpose)
        except (RbnfError, ValueError, RecursionError):
            return []
        # Where the rules run out, they give digits or nothing.
        forms = dict.fromkeys([result.text, *result.text_by_ruleset.values()])
        return [form for form in forms if form.strip() and not re.search(r"\d", form)]

    @cached_property
    def _engine(self) -> RbnfEngine:
        return RbnfEngine.for_language(self._language.code)

    @cached_property
    def _digits(self) -> list[str]:
        return [self._forms(str(digit))[0] for digit in range(10)]

    @cached_property
    def _reads_decimals(self) -> bool:
        """The library reads only fractions that are said digit by digit, and garbles the rest, such as Russian's."""
        endings = tuple(f"{four}{five}".replace(" ", "") for four in self._forms("4") for five in self._forms("5"))
        return any(form.replace(" ", "").endswith(endings) for form in self._forms("3.45")[:1])


def _with_apostrophes(number: re.Match[str]) -> str:
    return number[0] if number[0].startswith("0") else number[0].replace(" ", "'")
