"""How large a model should be for the speech that trains it."""

from dataclasses import dataclass

from xlkaldi.features.speech import Speech


@dataclass(frozen=True)
class TrainingSettings:
    """Sizes and smoothing. Occupancies and smoothing weights count frames."""

    leaves: int
    gaussians: int
    monophone_gaussians: int
    min_occupancy: float = 50
    rare_phone_frames: float = 60
    variance_smoothing: float = 50
    dimension: int = 40
    silence_weight: float = 0.0  # in LDA
    shrinkage: float = 0.0
    word_position: bool = True
    seed: int = 0

    @classmethod
    def for_speech(cls, speech: Speech, seed: int = 0) -> "TrainingSettings":
        """Pauses don't count."""
        minutes = max(speech.active_seconds / 60, 0.1)
        gaussians = round(280 * minutes**0.75)
        return cls(round(130 * minutes**0.45), gaussians, min(gaussians // 2, 1000), seed=seed)
