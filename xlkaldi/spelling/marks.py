"""Telling punctuation from letters where no lexicon shows which is which."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from xlkaldi.text import Normalizer, clean

_MARKS = "':-=?"
_FEWEST_WORDS = 2
_LEAST_SHARE = 0.03  # of the distinct words
_PUNCTUATION = '.,;!"()[]«»“”„¿¡…'


def marked_words(sentences: Sequence[Sequence[str]], others: Iterable[str], lexicon: Collection[str]) -> set[str]:
    """The words in `sentences` and `others` that have a letter which looks like punctuation or is an inner capital.

    Only `sentences` are evidence of what is a letter. With a `lexicon`, it must use the mark too.
    """
    spelt = {token: clean(token).strip(_PUNCTUATION) for token in {token for each in sentences for token in each}}
    words = {word for word in spelt.values() if any(map(str.isalpha, word))}
    marks = [mark for mark in _MARKS if not lexicon or any(mark in word for word in lexicon)]
    quotes = _apostrophes_pair_up([spelt[token] for token in each] for each in sentences)
    initials, finals = ("".join(m for m in marks if _is_letter(m, words, quotes, edge)) for edge in (0, -1))
    inner_capitals = sum(word[1:] != word[1:].lower() and not word.isupper() for word in words)
    capitals = not lexicon and inner_capitals >= max(_FEWEST_WORDS, _LEAST_SHARE * len(words))
    if not (initials or finals or capitals):
        return set()
    plain, found = Normalizer(["aA"] if capitals else ()), set()
    for word in words | {clean(token).strip(_PUNCTUATION) for token in others}:
        parts = plain.token_words(word)
        if len(parts) == 1 and any(map(str.isalpha, parts[0])) and parts[0].lower() == word.strip(_MARKS).lower():
            before = word[: len(word) - len(word.lstrip(_MARKS))][-1:]
            after = word[len(word.rstrip(_MARKS)) :][:1]
            whole = (before if before in initials else "") + parts[0] + (after if after in finals else "")
            if whole != parts[0].lower():
                found.add(whole)
    return found


def _is_letter(mark: str, words: Collection[str], apostrophes_quote: bool, edge: int) -> bool:
    at_edge = sum(word[edge] == mark for word in words)
    if mark == "'":
        return at_edge >= _FEWEST_WORDS and not apostrophes_quote
    if mark == "-":  # a few are broken-off words
        return at_edge >= max(_FEWEST_WORDS, _LEAST_SHARE * len(words))
    if mark == "=" or edge == 0:
        return at_edge >= _FEWEST_WORDS
    inside = re.compile(rf"[^\d\s{re.escape(_MARKS)}]{re.escape(mark)}[^\W\d]")
    return sum(bool(inside.search(word)) for word in words) >= max(_FEWEST_WORDS, _LEAST_SHARE / 3 * len(words))


def _apostrophes_pair_up(sentences: Iterable[Sequence[str]]) -> bool:
    """Whether most apostrophes at the edges of words open and close quotations."""
    counts = Counter[str]()
    for sentence in sentences:
        edges = "".join("(" * word.startswith("'") + ")" * word.rstrip(":?").endswith("'") for word in sentence)
        counts.update(all=len(edges), paired=2 * edges.count("()"))
    return counts["paired"] > 0.7 * counts["all"]
