"""How large a model should be for the speech that trains it."""

from dataclasses import dataclass

from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Speech

MOST_COMPACT_MINUTES = 600  # a model that went on growing would cost more for each hour of speech


@dataclass(frozen=True)
class TrainingSettings:
    """Sizes and smoothing. Occupancies and smoothing weights count frames."""

    leaves: int
    gaussians: int
    monophone_gaussians: int
    min_occupancy: float
    rare_phone_frames: float
    variance_smoothing: float
    dimension: int  # after LDA
    shrinkage: float = 0.05  # of LDA's within-class covariance towards its diagonal
    seed: int = 0

    @classmethod
    def for_speech(cls, speech: Speech, seed: int = 0, compact: bool = False) -> "TrainingSettings":
        """Pauses don't count. `compact` is for a model that only lends or aligns."""
        return cls.for_seconds(speech.active_seconds, speech.front_end, seed, compact)

    @classmethod
    def for_seconds(
        cls, seconds: float, front_end: FrontEnd, seed: int = 0, compact: bool = False
    ) -> "TrainingSettings":
        minutes, rate = max(seconds / 60, 0.1), front_end.frame_rate
        if compact:
            minutes = min(minutes, MOST_COMPACT_MINUTES)
        if front_end.learned:
            leaves, gaussians, smoothing, dimension = 170 * minutes**0.42, 600 * minutes**0.6, 25, 100
        else:
            leaves, gaussians, smoothing, dimension = 130 * minutes**0.45, 300 * minutes**0.75, 50, 40
            if not compact:
                plenty = min(max(minutes / 12, 1), 4)
                leaves, gaussians = leaves * plenty**0.22, gaussians * plenty**0.34
        return cls(
            leaves=round(leaves),
            gaussians=round(gaussians),
            monophone_gaussians=min(round(gaussians) // 2, 1000),
            min_occupancy=0.5 * rate,
            rare_phone_frames=0.6 * rate,
            variance_smoothing=smoothing,
            dimension=dimension,
            seed=seed,
        )
