"""The contours of pitch and energy, as frames and as tokens (section 9.8)."""

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.features.space import splice
from xlkaldi.kaldi import signal
from xlkaldi.lid.chapter.listener import Sound
from xlkaldi.lid.chapter.recognisers import PhoneString
from xlkaldi.lid.clips import Clips

PITCH_RATE = 4000  # Kaldi's tracker works at this rate
SHORTEST_SECONDS = 0.2
VOICED = -0.2  # Kaldi's voicing feature falls below this where the cross-correlation passes a half
SLOPE_REACH = 4  # lines are fitted to nine frames
USUAL_PITCH_SLOPE = 0.02
LONG_FRAMES = 8
SHAPES = 5  # unvoiced, or pitch and energy each rising or falling


def pitch_tracks(clips: Clips) -> list[np.ndarray]:
    """For each clip, (frames, 2): voicing, and log pitch less its local mean."""
    return clips.analysed("pitch", lambda audios, workspace: workspace.map(_track, audios, title="Tracking pitch"))


def _track(audio: Audio) -> np.ndarray:
    samples = audio.read(PITCH_RATE) * 32768
    samples = np.pad(samples, (0, max(0, round(SHORTEST_SECONDS * PITCH_RATE) - len(samples))))
    return np.nan_to_num(signal.pitch(samples, PITCH_RATE)[:, :2]).astype(np.float16)


def slopes(contours: np.ndarray) -> np.ndarray:
    """Of the straight line through each frame's neighbours, for each column."""
    times = np.arange(-SLOPE_REACH, SLOPE_REACH + 1, dtype=np.float32)
    return times / (times @ times) @ splice(contours, SLOPE_REACH).reshape(len(contours), len(times), -1)


def contours(sound: Sound, track: np.ndarray) -> np.ndarray:
    """(frames, 5): voicing, pitch, energy, and the slopes of those two."""
    rows = np.arange(sound.frame_count()).clip(max=len(track) - 1)
    levels = np.column_stack([track[rows], sound.cepstra[:, 0]]).astype(np.float32)
    return np.hstack([levels, slopes(levels[:, 1:])])


def prosodic_frames(sound: Sound, track: np.ndarray, string: PhoneString) -> np.ndarray:
    """`contours` standardised over the clip's speech, with the length of each frame's phone."""
    frames = contours(sound, track)
    frames[:, 3] = np.arcsinh(frames[:, 3] / USUAL_PITCH_SLOPE)  # or the tracker's jumps would take up the Gaussians
    if sound.active.any():
        frames -= frames[sound.active].mean(0)
    lengths = np.repeat(np.log(string.lengths / LONG_FRAMES), string.lengths)
    return np.column_stack([sound.with_unit_variance(frames), lengths]).astype(np.float32)


def prosodic_tokens(contour: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A token for each run of frames with one broad class and one shape; it also tells a long run from a short one."""
    voicing, _, _, pitch_slope, energy_slope = contour.T
    kinds = classes * SHAPES + (voicing < VOICED) * (1 + 2 * (pitch_slope > 0) + (energy_slope > 0))
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    return 2 * kinds[starts] + (np.diff(starts, append=len(kinds)) >= LONG_FRAMES)
