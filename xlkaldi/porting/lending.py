"""Which source lends, and in which features."""

from collections.abc import Iterable, Sequence

from xlkaldi.corpus import Utterance
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.request import FeatureRequest
from xlkaldi.transfer.source import Source


def front_end_and_source(
    request: FeatureRequest, speech: Iterable[Utterance], source: Source | None, languages: Sequence[str] | None
) -> tuple[FrontEnd, Source]:
    """The target's front end, and `source` or the built-in one, which may be on another."""
    front_end = request.resolve(speech, like=source.model.space.front_end if source else None)
    source = (source or Source.built_in(front_end)).found_at(front_end)
    return front_end, source.restricted_to(languages) if languages else source
