"""What sounds and letters have in common. Through this, the tagger learns of all vowels from a few, or all tones."""

import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np

from xlkaldi.g2p.alignment import Sound
from xlkaldi.g2p.graphones import Graphones
from xlkaldi.phonology import Phone


def sound_traits(graphones: Graphones) -> np.ndarray:
    """A row for each sound, with a column for each character and articulatory feature."""
    traits = [_traits(sound) for sound in graphones.sounds]
    names = sorted(set().union(*traits))
    table = np.array([[name in own for name in names] for own in traits], np.float32)
    return table / np.sqrt(table.sum(1, keepdims=True))


def letter_traits(graphones: Graphones, words: Sequence[Sequence[int]], of_sounds: np.ndarray) -> np.ndarray:
    """A row for each letter: the average of its sounds' rows."""
    counts = np.zeros(graphones.allowed.shape, np.float32)
    counts[graphones.letter_of, graphones.sound_of] = np.bincount(list(chain.from_iterable(words)))
    return counts / counts.sum(1, keepdims=True) @ of_sounds


def _traits(sound: Sound) -> set[str]:
    traits = set(unicodedata.normalize("NFD", "".join(sound))) or {"silent"}
    for segment in (segment for name in " ".join(sound).split() for segment in Phone.parse(name).features):
        traits.add(segment.manner)
        if segment.is_vowel:
            traits |= {"front" if segment.backness < 0.4 else "back", "close" if segment.height > 0.7 else "open"}
        else:
            voicing = "voiced" if segment.voiced else "voiceless"
            traits |= {"consonant", segment.place, "sonorant" if segment.is_sonorant else voicing}
    return traits
