"""Finding the utterances that another voice talks over."""

from collections.abc import Sequence

from xlkaldi.corpus.documents import Annotation

MOST_OVERLAP = 0.2  # of an utterance; boundaries set by hand often cross a little


def overlapped(annotations: Sequence[Annotation]) -> set[Annotation]:
    """Those of one recording that others on their channel cover too much of."""
    ordered = sorted(annotations, key=lambda each: each.start)
    covered, reached = [0.0] * len(ordered), [each.start for each in ordered]
    # Of those that sound on a channel, only the last to end matters: it covers the rest to their ends.
    sounding: dict[int | None, int] = {}
    for new, annotation in enumerate(ordered):
        sounding = {channel: old for channel, old in sounding.items() if ordered[old].end > annotation.start}
        for old in sounding.values():
            channels = {annotation.channel, ordered[old].channel}
            if len(channels) == 1 or None in channels:
                end = min(annotation.end, ordered[old].end)
                for each in old, new:
                    covered[each] += max(0.0, end - max(annotation.start, reached[each]))
                    reached[each] = max(reached[each], end)
        if annotation.end >= ordered[sounding.get(annotation.channel, new)].end:
            sounding[annotation.channel] = new
    shares = (seconds / (each.end - each.start) for each, seconds in zip(ordered, covered, strict=True))
    return {each for each, share in zip(ordered, shares, strict=True) if share > MOST_OVERLAP}
