"""Syllabic events: three phones in a row, advancing one phone at a time (section 9.4)."""

from typing import NamedTuple

import numpy as np

from xlkaldi.lid.chapter.recognisers import SILENT, PhoneString

PAUSE_EDGE = 5  # the frames kept at each end of a pause, whose middle tells only of the channel


class Triplets(NamedTuple):
    """Each triplet's frames in turn, so most of a clip's frames come three times."""

    events: np.ndarray  # by triplet
    lengths: np.ndarray
    frames: np.ndarray  # by frame: its number in the clip
    progress: np.ndarray  # from 0 to under 1, with a third for each phone


def event_numbers(classes: np.ndarray, count: int) -> np.ndarray:
    """Of a string of classes, each below `count`."""
    return (classes[:-2] * count + classes[1:-1]) * count + classes[2:]


def places_within(lengths: np.ndarray) -> np.ndarray:
    """For runs laid end to end, each member's place in its run."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def cut_triplets(string: PhoneString, class_of_phones: np.ndarray, count: int) -> Triplets:
    events = event_numbers(class_of_phones[string.phones], count)
    phone, place = np.repeat(np.arange(len(string.lengths)), string.lengths), places_within(string.lengths)
    near_edge = np.minimum(place, string.lengths[phone] - 1 - place) < PAUSE_EDGE
    kept = np.flatnonzero((string.phones[phone] != SILENT) | near_edge)
    sizes = np.bincount(phone[kept], minlength=len(string.lengths))
    clock = phone[kept] + (places_within(sizes) + 0.5) / sizes[phone[kept]]
    lengths = sizes[:-2] + sizes[1:-1] + sizes[2:]
    triplet = np.repeat(np.arange(len(events)), lengths)
    rows = (np.cumsum(sizes) - sizes)[triplet] + places_within(lengths)
    return Triplets(events, lengths, kept[rows], (clock[rows] - triplet) / 3)
