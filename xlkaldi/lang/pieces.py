"""How pieces of words are written. A piece that continues a word starts with a mark; any other starts a word."""

from collections.abc import Iterable

CONTINUES = "⧺"


def continues(token: str) -> bool:
    return token.startswith(CONTINUES)


def joined(tokens: Iterable[str]) -> list[str]:
    """The words that `tokens` spell."""
    return " ".join(tokens).replace(f" {CONTINUES}", "").lstrip(CONTINUES).split()
