"""Splits Indonesian words into affixes and a stem, with word counts in place of a dictionary."""

from collections.abc import Iterator, Mapping

# From the word's end inwards: a particle, a possessive, a derivational suffix.
SUFFIX_SLOTS = (("lah", "kah", "pun"), ("nya", "ku", "mu"), ("kan", "an", "i"))
PREFIXES = ("di", "ke", "se", "ber", "be", "ter", "per", "me", "pe", "mem", "pem", "men", "pen", "meng", "peng")
# Before a vowel, the nasal of meN- and peN- may have replaced the stem's first letter: tulis, menulis.
REPLACED = {
    start + nasal: lost for start in ("me", "pe") for nasal, lost in (("m", "p"), ("n", "t"), ("ng", "k"), ("ny", "s"))
}
MOST_PREFIXES = 2
SHORTEST_STEM = 3

Pieces = tuple[str, ...]


def split_affixes(word: str, counts: Mapping[str, int]) -> Pieces:
    """`word` as pieces like `men+ tulis +kan`, around the commonest stem, if that is commoner than the word."""
    first, hyphen, second = word.partition("-")
    if hyphen and first.isalpha() and second.isalpha():
        return (*split_affixes(first, counts), "+-+", *split_affixes(second, counts))
    analyses = [
        (prefixes, stem, suffixes)
        for rest, suffixes in _without_suffixes(word)
        for prefixes, stem in _without_prefixes(rest, MOST_PREFIXES)
        if stem == word or len(stem) >= SHORTEST_STEM
    ]
    # The whole word comes first, and so wins a tie.
    prefixes, stem, suffixes = max(analyses, key=lambda analysis: counts.get(analysis[1], 0))
    return (*prefixes, stem, *suffixes)


def _without_suffixes(word: str) -> list[tuple[str, Pieces]]:
    found: list[tuple[str, Pieces]] = [(word, ())]
    for slot in SUFFIX_SLOTS:
        found += [
            (rest.removesuffix(end), (f"+{end}", *ends)) for rest, ends in found for end in slot if rest.endswith(end)
        ]
    return found


def _without_prefixes(word: str, most: int) -> Iterator[tuple[Pieces, str]]:
    yield (), word
    if not most:
        return
    cuts = [(prefix, word.removeprefix(prefix)) for prefix in PREFIXES if word.startswith(prefix)]
    for prefix, lost in REPLACED.items():
        if word.startswith(tuple(prefix + vowel for vowel in "aeiou")):
            cuts.append((prefix, lost + word.removeprefix(prefix)))
    for prefix, rest in cuts:
        for inner, stem in _without_prefixes(rest, most - 1):
            yield (f"{prefix}+", *inner), stem
