"""Phones, their articulatory features, and how alike they are."""

from xlkaldi.phonology.features import natural_classes
from xlkaldi.phonology.ipa import Segment
from xlkaldi.phonology.phone import Phone
from xlkaldi.phonology.similarity import NON_IPA_DISTANCE, distance, nearest

__all__ = ["NON_IPA_DISTANCE", "Phone", "Segment", "distance", "natural_classes", "nearest"]
