"""A small formant synthesiser: phones in, samples out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

PAUSE = "_"


@dataclass(frozen=True)
class Sound:
    """A steady stretch of speech. Frequencies are in hertz; `voice` and `noise` are amplitudes."""

    seconds: float
    formants: tuple[float, float, float]
    voice: float = 0.0
    noise: float = 0.0
    noise_centre: float = 3000.0


def _stop(locus: tuple[float, float, float], burst_centre: float, *, voiced: bool) -> tuple[Sound, ...]:
    closure = Sound(0.05, locus, voice=0.1 if voiced else 0.0)
    burst = Sound(0.02 if voiced else 0.04, locus, voice=0.3 if voiced else 0.0, noise=0.35, noise_centre=burst_centre)
    return closure, burst


LIPS, RIDGE, VELUM = (220, 850, 2200), (220, 1750, 2700), (220, 2050, 2300)
VOWELS = {
    "i": (280, 2250, 2950),
    "e": (420, 2000, 2600),
    "ɛ": (580, 1780, 2500),
    "a": (780, 1300, 2500),
    "ɔ": (590, 950, 2500),
    "o": (440, 830, 2450),
    "u": (300, 720, 2300),
    "y": (280, 1750, 2150),
}
CONSONANTS: dict[str, tuple[Sound, ...]] = {
    "p": _stop(LIPS, 800, voiced=False),
    "t": _stop(RIDGE, 3600, voiced=False),
    "k": _stop(VELUM, 1900, voiced=False),
    "s": (Sound(0.10, RIDGE, noise=0.3, noise_centre=5500),),
    "m": (Sound(0.08, (250, 1000, 2100), voice=0.4),),
    "n": (Sound(0.08, (250, 1550, 2650), voice=0.4),),
    "b": _stop(LIPS, 800, voiced=True),
    "d": _stop(RIDGE, 3600, voiced=True),
    "ɡ": _stop(VELUM, 1900, voiced=True),
    "f": (Sound(0.09, LIPS, noise=0.08, noise_centre=4200),),
    "v": (Sound(0.08, LIPS, voice=0.25, noise=0.06, noise_centre=4200),),
    "z": (Sound(0.09, RIDGE, voice=0.25, noise=0.2, noise_centre=5500),),
    "ʃ": (Sound(0.10, (250, 1900, 2500), noise=0.35, noise_centre=2700),),
    "x": (Sound(0.09, VELUM, noise=0.15, noise_centre=1400),),
    "l": (Sound(0.07, (380, 1200, 2900), voice=0.6),),
    "ɹ": (Sound(0.07, (350, 1100, 1500), voice=0.6),),
}
SOUNDS = {
    **{vowel: (Sound(0.11, formants, voice=1.0),) for vowel, formants in VOWELS.items()},
    **CONSONANTS,
    PAUSE: (Sound(0.18, (500, 1500, 2500)),),
}


@dataclass(frozen=True)
class Voice:
    """A speaker and their microphone. A longer `tract` lowers the formants; `tilt` brightens the channel."""

    pitch: float
    tract: float
    tempo: float
    tilt: float
    gain: float

    @classmethod
    def draw(cls, random: np.random.Generator) -> "Voice":
        return cls(*random.uniform((95, 0.92, 0.9, -0.3, 0.05), (220, 1.08, 1.1, 0.6, 0.12)))


def synthesise(phones: Sequence[str], voice: Voice, rate: int, random: np.random.Generator) -> np.ndarray:
    """Speak `phones`, which are keys of `SOUNDS`, as samples between -1 and 1."""
    sounds = [sound for phone in phones for sound in SOUNDS[phone]]
    hop = rate // 200
    seconds = np.array([sound.seconds for sound in sounds]) * random.uniform(0.8, 1.25, len(sounds)) / voice.tempo
    steps = np.round(seconds * rate / hop).astype(int)

    def glide(targets: Sequence[float] | np.ndarray, width: int) -> np.ndarray:
        """One value a step, moving between targets over `width` steps, which gives coarticulation."""
        held = np.pad(np.repeat(targets, steps), width // 2, mode="edge")
        return np.convolve(held, np.full(width, 1 / width), mode="valid")

    formants = np.array([sound.formants for sound in sounds]) * random.normal(1, 0.025, (len(sounds), 3)) / voice.tract
    length = steps.sum() * hop
    contour = voice.pitch * random.uniform(0.95, 1.05) * np.linspace(1.1, 0.9, length)
    pulses = np.diff(np.floor(np.cumsum(contour) / rate), prepend=0)
    voicing = _resonate(pulses, np.stack([glide(track, 7) for track in formants.T]), 100, rate)
    centres = np.repeat([sound.noise_centre for sound in sounds], steps) / voice.tract
    friction = _resonate(random.normal(size=length), np.minimum(centres, 0.45 * rate)[None], 700, rate)

    speech = voicing * np.repeat(glide([sound.voice for sound in sounds], 3), hop)
    speech += friction * np.repeat(glide([sound.noise for sound in sounds], 1), hop)
    recorded = voice.gain * lfilter([1, -voice.tilt], 1, speech) + random.normal(0, 4e-4, length)
    return np.clip(recorded, -1, 1)


def _resonate(source: np.ndarray, tracks: np.ndarray, bandwidth: float, rate: int) -> np.ndarray:
    """Filter `source` by resonances that move along `tracks` (resonances, steps), at about unit power."""
    steps = tracks.shape[1]
    hop = len(source) // steps
    # Each step's piece of the source rings on through its own filter, and the tails add up.
    span = 8 * hop
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(span))
    radius = np.exp(-np.pi * bandwidth / rate)
    cosines = np.cos(2 * np.pi * tracks / rate)[..., None]
    response = 1 / np.prod(1 - 2 * radius * cosines * delay + (radius * delay) ** 2, axis=0)
    response /= np.sqrt(np.mean(np.abs(response) ** 2, axis=1, keepdims=True))
    rings = np.fft.irfft(np.fft.rfft(source.reshape(steps, hop), span) * response).reshape(steps, 8, hop)
    filtered = np.zeros((steps + 8, hop))
    for lag in range(8):
        filtered[lag : lag + steps] += rings[:, lag]
    return filtered[:steps].ravel() / source.std()
