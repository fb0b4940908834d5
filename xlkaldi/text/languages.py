"""The languages whose numbers can be spelt out, and how each writes them in digits."""

import re
from dataclasses import dataclass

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
