"""Telling speech from silence and noise, by loudness, pitch and formants."""

import numpy as np
import scipy.fft
from scipy import ndimage

MARGIN_SECONDS = 0.1
WIDEST_RANGE_DB = 50  # anything further below the speech is digital silence, not the room
DIGITAL_SILENCE_DB = -110
FLAT_DB = 2.5
JUDGED_SECONDS = 0.2  # a shorter sound may be a consonant alone
PITCH_HERTZ = 60, 500
HARMONICS_HERTZ = 150, 2000
PERIODIC = 0.28  # of the autocorrelation: noise reaches about 0.2, and speech in loud noise 0.35 or more
PERIODIC_FRAMES = 3  # in a row
FORMANT_EDGES_HERTZ = np.linspace(280, 3880, 19)  # a telephone's band, in parts about as wide as a formant
FORMANT_CEPSTRA = slice(3, 12)  # the lower ones hold loudness and tilt, which change in wind and rustling too
STEADY_FRAMES = 5  # of 10 ms, over which a spectrum is averaged
FORMANT_RANGE_DB = 30
TONE_BINS, TONE_SHARE = 8, 0.99  # a tone or two have that share of their power in so few frequencies
MOVING_DB = 2.3  # noise of a fixed colour reaches about 1.5 by chance, and a whispered sentence 4 or more
RISING_SHARE = 0.25  # of the loud frames; speech swells about as often as it fades, and a knock only fades


def frame_levels(samples: np.ndarray, frames: int) -> np.ndarray:
    """The level in decibels of each of `frames` equal stretches."""
    step = len(samples) // frames
    starts = np.arange(frames) * len(samples) // frames
    return 20 * np.log10(np.lib.stride_tricks.sliding_window_view(samples, step)[starts].std(axis=1) + 1e-6)


def is_flat(levels: np.ndarray, frame_rate: int) -> bool:
    """Whether there is only silence or steady noise."""
    span = min(round(MARGIN_SECONDS * frame_rate), len(levels))
    smooth = np.convolve(levels, np.ones(span) / span, "valid")
    return bool(smooth.max() - np.percentile(smooth, 5) < FLAT_DB)


def find_speech(levels: np.ndarray, frame_rate: int) -> np.ndarray:
    """True for the frames that are loud for their recording, or lie in a short gap between such frames."""
    top = np.percentile(levels, 95)
    if top < DIGITAL_SILENCE_DB < levels.max():
        top = np.percentile(levels[levels > DIGITAL_SILENCE_DB], 95)
    floor = np.percentile(levels[levels >= top - WIDEST_RANGE_DB], 5)
    loud = levels >= floor + 0.45 * (top - floor)
    reach = round(MARGIN_SECONDS * frame_rate)
    near_loud = _count_within(np.pad(loud, 2 * reach), reach) > 0
    return _count_within(near_loud, reach) == 2 * reach + 1


def find_spoken(samples: np.ndarray, rate: int, frames: int, frame_rate: int) -> np.ndarray:
    """As `find_speech`, but false throughout if nothing sounds like a voice or a whisper.

    Beside a voice, a sound of its own that is neither, such as a breath or rustling, is false too.
    """
    levels = frame_levels(samples, frames)
    loud = find_speech(levels, frame_rate)
    if is_flat(levels, frame_rate) or not has_pitch(samples, rate):
        return loud & has_moving_formants(samples, rate)
    spoken, margin = loud.copy(), round(MARGIN_SECONDS * rate)
    sounds = ndimage.find_objects(ndimage.label(loud)[0])
    for (sound,) in sounds if len(sounds) > 1 else ():
        if sound.stop - sound.start >= JUDGED_SECONDS * frame_rate:
            first, last = (edge * len(samples) // frames for edge in (sound.start, sound.stop))
            part = samples[max(first - margin, 0) : last + margin]
            spoken[sound] = has_pitch(part, rate) or has_moving_formants(part, rate)
    return spoken if spoken.any() else loud


def has_moving_formants(samples: np.ndarray, rate: int) -> bool:
    """Whether the peaks of the spectrum move in several ways within a sound, as even in a whisper they do."""
    width = rate // 40
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (0, width)), width)[:: rate // 100]
    edges = (FORMANT_EDGES_HERTZ * width / rate).astype(int)
    spectra = scipy.fft.rfft(frames * np.hanning(width).astype(np.float32), max(width, 2 * edges[-1]))
    powers = np.abs(spectra[:, edges[0] : edges[-1]]) ** 2
    totals = powers.sum(axis=1) + 1e-12
    levels = 10 * np.log10(totals)
    floor, top = np.percentile(ndimage.median_filter(levels, 2 * STEADY_FRAMES - 1), [5, 100])
    tonal = np.sort(powers, axis=1)[:, -TONE_BINS:].sum(axis=1) > TONE_SHARE * totals
    loud = (levels > max(top - FORMANT_RANGE_DB, floor + 0.3 * (top - floor))) & ~tonal
    loud = ndimage.binary_erosion(loud, np.ones(STEADY_FRAMES))
    if loud.sum() < 2 * STEADY_FRAMES or (np.roll(levels, -2) > np.roll(levels, 2))[loud].mean() < RISING_SHARE:
        return False
    shares = np.add.reduceat(powers, edges[:-1] - edges[0], axis=1) / totals[:, None]
    shapes = 10 * np.log10(ndimage.uniform_filter1d(shares, STEADY_FRAMES, axis=0) + 5e-5)
    tracks = np.column_stack([levels, scipy.fft.dct(shapes, norm="ortho")[:, FORMANT_CEPSTRA]])
    sounds = [tracks[run] for run in ndimage.find_objects(ndimage.label(loud)[0])]
    loudness, cepstra = np.hsplit(np.vstack([sound - sound.mean(axis=0) for sound in sounds]), [1])
    # A noise that swells out of the background changes its shape too, but only in step with its loudness.
    moves = cepstra - loudness @ np.linalg.lstsq(loudness, cepstra, rcond=None)[0]
    deviations = np.linalg.svd(moves, compute_uv=False)[:3] / np.sqrt(max(len(moves) - len(sounds), 1))
    return bool(np.cbrt(deviations.prod()) > MOVING_DB)


def has_pitch(samples: np.ndarray, rate: int) -> bool:
    """Knocks, rustling and wind have none. In speech the loudest moment nearly always settles it."""
    loudest = int(np.abs(samples).argmax())
    return _is_periodic(samples[max(loudest - rate // 8, 0) : loudest + rate // 8], rate) or _is_periodic(samples, rate)


def _is_periodic(samples: np.ndarray, rate: int) -> bool:
    width = rate // 20
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, width), width)[:: rate // 50]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(width).astype(np.float32), 2 * width))
    hertz = np.fft.rfftfreq(2 * width, 1 / rate)
    # Magnitudes, not powers: the few strong frequencies of a rumble would pass for a pitch.
    correlations = np.fft.irfft(magnitudes * ((HARMONICS_HERTZ[0] <= hertz) & (hertz <= HARMONICS_HERTZ[1])))
    peaks = correlations[:, rate // PITCH_HERTZ[1] : rate // PITCH_HERTZ[0]].max(axis=1)
    periodic = peaks > PERIODIC * correlations[:, 0]
    return bool((np.convolve(periodic, np.ones(PERIODIC_FRAMES, int)) == PERIODIC_FRAMES).any())


def _count_within(marks: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(marks, np.ones(2 * reach + 1, int), "valid")
