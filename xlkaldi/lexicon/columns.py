"""What a column of a dictionary holds, judged by its heading and by its cells."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

import regex

from xlkaldi.lexicon.alphabets import Alphabet, opaque
from xlkaldi.phonology import Phone
from xlkaldi.phonology.ipa import SILENCE_NAMES
from xlkaldi.phonology.phone import spans_phones

NUMBER = re.compile(r"[-+]?(\d+(?:[.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
HEADINGS = {
    "word": ("word", "words", "headword", "orthography", "spelling", "lexeme", "grapheme", "graphemes"),
    "phones": ("phones", "phonemes", "pronunciation", "pronunciations", "ipa", "pron", "phonetic", "transcription"),
    "probability": ("probability", "prob"),
}
# Any word of a heading may give its role, and the earlier role wins: "word class" is a remark.
_ROLE_WORDS = {
    "remark": """gloss glosses glose glosa glossa meaning meanings definition translation sense pos category class note
        notes comment comments example source id count freq frequency plural pl tone tones speech domain sens traduction
        définition signification catégorie significado traducción definición categoría tradução definição bedeutung
        übersetzung wortart betekenis vertaling arti makna terjemahan maana tafsiri значение перевод
        释义 意思 词性 翻译 意味 معنى ترجمة अर्थ ความหมาย nghĩa""",
    "probability": " ".join(HEADINGS["probability"]),
    "phones": " ".join(HEADINGS["phones"])
    + """ phonemic phonetics sampa xsampa arpabet prononciation phonétique pronunciación fonética pronúncia aussprache
        lautschrift uitspraak pelafalan транскрипция произношение 音标 发音 発音""",
    "word": " ".join(HEADINGS["word"])
    + """ lemma entry form citation vernacular lx mot mots lemme entrée palabra palabras lema entrada palavra wort woord
        kata neno слово 词 单词 词语 単語 كلمة शब्द""",
    "language": """english eng french français francais anglais spanish español espanol castellano inglés portuguese
        português inglês german deutsch englisch dutch nederlands italian italiano russian русский indonesian indonesia
        inggris malay swahili kiswahili arabic العربية hindi हिन्दी nepali thai chinese mandarin
        中文 汉语 英文 日本語""",
}
_ROLES = {role: frozenset(words.split()) for role, words in _ROLE_WORDS.items()}
_ENCLOSED = re.compile(r"/.+/|\[.+\]|⟨.+⟩")
# The IPA's own letters and marks, less those that the alphabets of glosses have too.
_IPA_SIGN = regex.compile(r"(?V1)[[\u0250-\u02e9\u0361]--[ɛɔɓɗɖɲɩʋɣəʻʼ]]")
_PART_OF_A_WORD = regex.compile(r"\p{Ll}{3}|\p{Lo}\p{M}*\p{Lo}")
_LONE_PHONE = regex.compile(r"(?!.*[A-Za-z]{3})[\p{Latin}\p{Greek}\P{L}\p{Lm}]{1,6}")
_WORD_CLASSES = frozenset({"n", "v", "n.", "v.", "N", "V", "vt", "vi"})
_ALIKE = str.maketrans("cqyjwz", "kkiius")
_MOST_CELLS, _MOST_LETTERS = 400, 100


def role_of(heading: str) -> str | None:
    """One of word, phones, probability, remark, or language, for the name of one that glosses are often in."""
    words = regex.findall(r"[\p{L}\p{M}]+", heading.lower())
    return next((role for role, known in _ROLES.items() if known.intersection(words)), None)


def is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a table's first row names its columns: it has a known heading, or capitals that other rows lack."""
    first, *others = filled = [cell for cell in cells if cell]
    if not others or any(_is_spaced(cell) or _ENCLOSED.fullmatch(cell) or NUMBER.fullmatch(cell) for cell in others):
        return False
    if _is_alike(first, others[0]) and not role_of(first):
        return False
    # A gloss may well be "word", or a phrase with a heading's word in it.
    roles = {role_of(cell) for cell in others if cell != first and len(cell.split()) <= 1 + 2 * first[0].isupper()}
    if roles - {None, "word"} or (role_of(first) and any(role_of(cell) for cell in others if cell != first)):
        return True
    if below and role_of(first) == "word" and not reads_as_phones([(first, others[0])]):
        return True
    initials = ([row[n][0] for row in below[:_MOST_CELLS] if row[n : n + 1] and row[n]] for n in range(len(cells)))
    return all(cell[0].isupper() for cell in filled) and any(most(map(str.islower, each)) for each in initials)


def reads_as_phones(pairs: Sequence[tuple[str, str]], alphabet: Alphabet | None = None, plainly: bool = False) -> bool:
    """Whether the cells beside some words are mostly their phones, and not glosses, counts or parts of speech.

    Phones have spaces between them, or slashes around them, or signs of the IPA that the words lack. Unless they must
    show it so `plainly`, it is enough that they are like the word's own letters.
    """
    pairs = [pair for pair in pairs if pair[1]]
    pairs = [(word[:_MOST_LETTERS], cell[:_MOST_LETTERS]) for word, cell in pairs[:: len(pairs) // _MOST_CELLS + 1]]
    if alphabet and alphabet.convert is opaque and not plainly:
        return bool(pairs)
    letters = {letter for word, _ in pairs for letter in word}
    votes = []
    for word, cell in pairs:
        if cell.lower() in SILENCE_NAMES:
            continue
        if word.endswith((",", ";")):  # other forms follow
            votes.append(False)
        elif _is_spaced(cell) or _ENCLOSED.fullmatch(cell) or set(_IPA_SIGN.findall(cell)) - letters:
            votes.append(True)
        elif plainly or NUMBER.fullmatch(cell) or (cell in _WORD_CLASSES and cell not in word[:2]):
            votes.append(False)
        elif _is_alike(word, cell) or (alphabet and alphabet.only_ipa and _is_in_alphabet(word, cell, alphabet)):
            votes.append(True)
        elif not _LONE_PHONE.fullmatch(cell) or not _is_one_phone(cell):  # a word may well be one phone
            votes.append(False)
    return most(votes) if votes else bool(pairs)


def most(truths: Iterable[object]) -> bool:
    votes = list(map(bool, truths))
    return 2 * sum(votes) > len(votes)


def _is_spaced(cell: str) -> bool:
    tokens = cell[:_MOST_LETTERS].split()
    return len(tokens) > 1 and 3 * sum(map(_is_one_phone, tokens)) > 2 * len(tokens)


def _is_one_phone(token: str) -> bool:
    if " " in token or spans_phones(token):
        return False
    return Phone.parse(token).is_ipa or not _PART_OF_A_WORD.search(token)


def _is_in_alphabet(word: str, cell: str, alphabet: Alphabet) -> bool:
    """Any word in small letters is valid X-SAMPA, so that alone shows nothing."""
    converted = alphabet.convert(cell)
    return bool(converted and (not re.fullmatch("[a-z]+", cell[1:]) or _is_alike(word, converted)))


def _is_alike(word: str, cell: str) -> bool:
    return SequenceMatcher(None, _outline(word), _outline(cell)).ratio() > 0.5


def _outline(text: str) -> str:
    """In plain Latin letters, with none doubled."""
    from anyascii import anyascii

    return re.sub(r"(.)\1+", r"\1", re.sub("[^a-z]", "", anyascii(text).lower()).translate(_ALIKE))
