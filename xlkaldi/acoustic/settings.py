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
        profile = front_end.profile
        leaves, gaussians = profile.leaves(minutes, compact), profile.gaussians(minutes, compact)
        return cls(
            leaves=round(leaves),
            gaussians=round(gaussians),
            monophone_gaussians=min(round(gaussians) // 2, 1000),
            min_occupancy=0.5 * rate,
            rare_phone_frames=0.6 * rate,
            variance_smoothing=profile.variance_smoothing,
            dimension=profile.lda_dimension,
            seed=seed,
        )
