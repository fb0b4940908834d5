"""The times and channels that tables and Kaldi's segments files give."""

import re

from xlkaldi.runtime.errors import InputError

_TIME = re.compile(
    r"(?:(?:([0-9]{1,3}):)?([0-9]{1,4}):)?((?:[0-9]{1,9}(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
)


def parse_span(start: str, end: str, place: str) -> tuple[float, float | None]:
    """A segment's start and end in seconds. An end that is empty, or Kaldi's -1, is the end of the recording."""
    first = parse_seconds(start, place) if start else 0.0
    last = None if re.fullmatch(r"(-1([.,]0*)?)?", end) else parse_seconds(end, place)
    if last is not None and last < first:
        raise InputError(place, f"the segment ends ({end}) before it starts ({start})", "Give its end, not its length")
    return first, last


def parse_channel(text: str, place: str) -> int:
    if not re.fullmatch("[0-9]{1,3}", text):
        raise InputError(place, f"{text!r} is not a channel", "Give 0 for the first (left) channel, 1 for the second")
    return int(text)


def parse_seconds(text: str, place: str) -> float:
    time = _TIME.fullmatch(text)
    if not time:
        raise InputError(place, f"{text!r} is not a time", "Give seconds, such as 83.5, or 0:01:23.5")
    hours, minutes, seconds = time.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
