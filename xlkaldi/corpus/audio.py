"""A stretch of a recording, and its samples."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlkaldi.corpus.recordings import Recording, content_hash, header, read_frames
from xlkaldi.runtime.errors import InputError

# Annotations often end a little after their recording does.
_OVERSHOOT_SECONDS = 0.5
# Lossy codecs overshoot full scale a little; floats far beyond it were saved on another scale.
_HIGHEST_OVERSHOOT = 2.0


@dataclass(frozen=True)
class Audio:
    """Seconds `start` to `end` of a recording; an `end` of None is the recording's own.

    `channel` counts from 0. None mixes the channels, and a mono recording ignores it. With a `command`, the recording
    is that shell command's output and `path` is the wav.scp that lists it.
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    command: str | None = None

    @property
    def sample_rate(self) -> int:
        return header(self._recording()).sample_rate

    @property
    def seconds(self) -> float:
        """The length. Raises InputError if finding it shows that `read` would."""
        recording = self._recording()
        return len(self._frames(recording)) / header(recording).sample_rate

    def read(self, rate: int) -> NDArray[np.float32]:
        """Mono samples in [-1, 1] at `rate` Hz, of shape (samples,)."""
        import soxr

        recording = self._recording()
        frames = self._frames(recording)
        channels, native_rate = read_frames(recording, frames), header(recording).sample_rate
        if not len(channels) or len(frames) - len(channels) > _OVERSHOOT_SECONDS * native_rate:
            raise InputError(recording, "the audio is shorter than its header says", "Copy it again, or leave it out")
        if self.channel is not None and channels.shape[1] > 1:
            channels = channels[:, [self.channel]]
        peak = max(channels.max(), -channels.min())
        if not np.isfinite(peak):
            raise InputError(recording, "some samples are NaN or infinite", "Export the recording again")
        if peak > _HIGHEST_OVERSHOOT:
            channels /= peak
        samples = _mix(channels)
        if native_rate != rate:
            samples = soxr.resample(samples, native_rate, rate)
        if not len(samples):
            raise InputError(recording, f"the audio is shorter than one sample at {rate} Hz", "Leave it out")
        return np.clip(samples, -1.0, 1.0, out=samples)

    def fingerprint(self) -> str:
        """A hash of the recording's content, the segment and the channel. The file's name plays no part."""
        end = None if self.end is None else float(self.end)
        identity = f"{content_hash(self._recording())} {float(self.start)} {end} {self.channel}"
        return hashlib.sha256(identity.encode()).hexdigest()

    def _recording(self) -> Recording:
        return Recording.current(Path(self.path), self.command)

    def _frames(self, recording: Recording) -> range:
        rate, length, channels = header(recording)
        if self.channel is not None and channels > 1 and not 0 <= self.channel < channels:
            raise InputError(recording, f"has no channel {self.channel}", f"Give --channel from 0 to {channels - 1}")
        if not length:
            raise InputError(recording, "holds no audio", "Copy it again, or leave it out")
        end = length / rate if self.end is None else self.end
        frames = range(round(self.start * rate), min(round(end * rate), length))
        if self.start < 0 or not frames or end > length / rate + _OVERSHOOT_SECONDS:
            raise InputError(
                recording,
                f"lasts {length / rate:.2f} s, so it has no segment from {self.start:g} to {end:g} s",
                "Give times in seconds, and check that the recording is whole",
            )
        return frames


def _mix(channels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of (frames, channels), after inverting each channel that would cancel the loudest."""
    if channels.shape[1] == 1:
        return np.ascontiguousarray(channels[:, 0])
    # An offset common to the channels would hide that the sound in them is opposed.
    centred = channels - channels.mean(axis=0, dtype=np.float64).astype(np.float32)
    covariance = centred.T @ centred
    signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1.0, 1.0)
    return channels @ (signs / len(signs)).astype(np.float32)
