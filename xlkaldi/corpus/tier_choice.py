"""Which tiers of an annotation file hold the transcript."""

import re
from collections.abc import Sequence

from xlkaldi.corpus.documents import Document, Tier
from xlkaldi.corpus.noise_marks import has_words
from xlkaldi.corpus.reading import matching
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import some_of

_TRANSCRIPT = re.compile(r"tx|transcript(ion)?s?", re.IGNORECASE)
_SAMPLE_LETTERS = 30


def choose_tiers(document: Document, patterns: Sequence[str]) -> list[Tier]:
    """Those that `patterns` name or else the evident ones, and those that a recogniser wrote for correction."""
    given = [tier for tier in document.tiers if tier.name is None or tier.generated]
    others = [tier for tier in document.tiers if tier.name is not None and not tier.generated]
    if patterns:
        wanted = {name for pattern in patterns for name in matching(tier_names(document), pattern)}
        return [tier for tier in others if tier.name in wanted] + given
    filled = [tier for tier in others if is_filled(tier)]
    named = [tier for tier in filled if _TRANSCRIPT.fullmatch(role(tier))]
    for tiers in filled, named:
        if len(tiers) == 1 or _one_for_each_speaker(tiers) or not filled:
            return tiers + given
    problem = f"any of its tiers could be the transcript: {describe_tiers(document)}"
    raise InputError(document.path, problem, "Choose with --tier, which may be repeated or be a pattern like 'tx@*'")


def tier_names(document: Document) -> list[str]:
    return [tier.name for tier in document.tiers if tier.name is not None]


def describe_tiers(document: Document) -> str:
    descriptions = []
    for tier in document.tiers:
        texts = [" ".join(each.text.split()) for each in tier.annotations if has_words(each.text)]
        content = f"{len(texts)}, such as {texts[0][:_SAMPLE_LETTERS]!r}" if texts else "empty"
        descriptions.append(f"{tier.name!r} ({content})")
    return some_of(descriptions, 60)


def is_filled(tier: Tier) -> bool:
    return any(has_words(each.text) for each in tier.annotations)


def role(tier: Tier) -> str:
    """The `tx` of `tx@A`."""
    return (tier.name or "").partition("@")[0]


def speaker_of(tier: Tier) -> str:
    return tier.speaker or (tier.name or "").partition("@")[2]


def _one_for_each_speaker(tiers: Sequence[Tier]) -> bool:
    speakers = {speaker_of(tier) for tier in tiers} - {""}
    # A translator can be a participant too, so the names must differ in nothing but the speaker.
    names = {role(tier).lower().replace(speaker_of(tier).lower(), "") for tier in tiers}
    return len(speakers) == len(tiers) and len(names) == len({tier.kind for tier in tiers}) == 1
