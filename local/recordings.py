"""The length of a published recording."""

from pathlib import Path

import soundfile


def seconds_of(audio: Path) -> float:
    """The length of a recording; 0 if it is missing or damaged, as a few are in most published corpora."""
    try:
        return soundfile.info(audio).duration
    except soundfile.LibsndfileError:
        return 0.0
