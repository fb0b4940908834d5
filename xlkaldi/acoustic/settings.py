"""How large a model should be for the speech that trains it."""

from dataclasses import dataclass

from xlkaldi.features.speech import Speech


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
    word_position: bool = True
    seed: int = 0

    @classmethod
    def for_speech(cls, speech: Speech, seed: int = 0) -> "TrainingSettings":
        """Pauses don't count."""
        minutes, rate = max(speech.active_seconds / 60, 0.1), speech.front_end.frame_rate
        learned = speech.front_end.learned
        gaussians = round(300 * minutes ** (0.6 if learned else 0.75))
        return cls(
            leaves=round(130 * minutes**0.45),
            gaussians=gaussians,
            monophone_gaussians=min(gaussians // 2, 1000),
            min_occupancy=0.5 * rate,
            rare_phone_frames=0.6 * rate,
            variance_smoothing=50,
            dimension=100 if learned else 40,
            seed=seed,
        )
