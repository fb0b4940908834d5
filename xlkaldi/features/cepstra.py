"""MFCC and PLP as front ends: our own, those of an imported model, and those that a Kaldi recipe computed."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from xlkaldi.features.profile import CEPSTRA
from xlkaldi.kaldi import signal
from xlkaldi.kaldi.signal import PITCH_COLUMNS, Options, as_arguments
from xlkaldi.runtime.errors import XlkaldiError

SMALLEST_VARIANCE = 1e-10
LEAST_PLP_DITHER = 1e-4  # digital silence has no finite PLP


@dataclass(frozen=True)
class Cepstra:
    """13 coefficients, and 3 more with `pitch`. `telephone` keeps to the band of 8 kHz audio."""

    name: str = "mfcc"
    telephone: bool = False
    pitch: bool = False

    frame_rate = 100
    context = 4
    kind = "cepstra"
    profile = CEPSTRA

    def __str__(self) -> str:
        return self.name + " with pitch" * self.pitch + " in the telephone band" * self.telephone

    @property
    def sample_rate(self) -> int:
        return 8000 if self.telephone else 16000

    @property
    def band(self) -> tuple[int, int]:
        return (125, 3700) if self.telephone else (20, 7600)

    def compute(self, samples: np.ndarray) -> np.ndarray:
        # Digital silence has no finite log or PLP. Kaldi's own dither is random, so ours is seeded.
        dither = np.random.default_rng(0).random(len(samples), np.float32) - 0.5
        samples = samples * 32768 + 3.5 * dither
        frames = signal.cepstra(self.name, samples, self.sample_rate, *self.band)
        if not self.pitch:
            return frames
        pitch = signal.pitch(samples, self.sample_rate)
        return np.hstack([frames, pitch[np.arange(len(frames)).clip(max=len(pitch) - 1)]])

    def settings(self) -> dict[str, Any]:
        return asdict(self)

    def kaldi_configs(self) -> dict[str, str]:
        framing = f"--sample-frequency={self.sample_rate}\n--snip-edges=false\n"
        low, high = self.band
        configs = {f"{self.name}.conf": f"{framing}--use-energy=false\n--low-freq={low}\n--high-freq={high}\n"}
        return configs | ({"pitch.conf": framing} if self.pitch else {})


@dataclass(frozen=True)
class Cmvn:
    """The options of `apply-cmvn`. Its statistics are of all a speaker's frames, pauses included."""

    means: bool = True
    variances: bool = False
    skipped: tuple[int, ...] = ()  # dimensions left as they are

    @staticmethod
    def statistics(frames: np.ndarray) -> np.ndarray:
        """The count, then the sums, then the sums of squares."""
        return np.r_[len(frames), frames.sum(0, np.float64), np.square(frames, dtype=np.float64).sum(0)]

    def mean_and_deviation(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to subtract, and what to divide by then."""
        mean, square = statistics[1:].reshape(2, -1) / statistics[0]
        deviation = np.sqrt(np.maximum(square - mean**2, SMALLEST_VARIANCE))
        normalized = ~np.isin(np.arange(len(mean)), self.skipped)
        return (
            np.where(normalized & self.means, mean, 0).astype(np.float32),
            np.where(normalized & self.variances, deviation, 1).astype(np.float32),
        )

    def kaldi_options(self) -> str:
        skipped = f" --skip-dims={':'.join(map(str, self.skipped))}" if self.skipped else ""
        return f"--norm-means={self.means} --norm-vars={self.variances}{skipped}\n".lower()


@dataclass(frozen=True)
class ImportedCepstra:
    """`options` and `pitch` give a value to every option of Kaldi's programs."""

    name: str
    options: Options = field(hash=False)
    pitch: Options | None = field(hash=False)
    cmvn: Cmvn

    context = 4
    kind = "imported cepstra"
    profile = CEPSTRA

    def __str__(self) -> str:
        return f"imported {self.name}" + " with pitch" * bool(self.pitch)

    @property
    def sample_rate(self) -> int:
        return int(self.options["sample-frequency"])

    @property
    def frame_rate(self) -> int:
        return round(1000 / float(self.options["frame-shift"]))

    @property
    def dimension(self) -> int:
        return int(self.options["num-ceps"]) + (sum(bool(self.pitch[n]) for n in PITCH_COLUMNS) if self.pitch else 0)

    def compute(self, samples: np.ndarray) -> np.ndarray:
        # The model heard 16-bit audio. Kaldi's own noise is random, so ours is as strong but seeded.
        samples, random = np.round(samples * 32768), np.random.default_rng(0)
        dither = max(float(self.options["dither"]), LEAST_PLP_DITHER * (self.name == "plp"))
        noisy = samples + dither * random.standard_normal(len(samples), np.float32)
        frames = signal.configured_cepstra(self.name, noisy, self.options)
        if not self.pitch:
            return frames
        pitch = signal.configured_pitch(samples, self.pitch)
        if self.pitch["add-delta-pitch"]:
            column = int(self.pitch["add-pov-feature"]) + int(self.pitch["add-normalized-log-pitch"])
            noise = float(self.pitch["delta-pitch-noise-stddev"]) * float(self.pitch["delta-pitch-scale"])
            pitch[:, column] += noise * random.standard_normal(len(pitch))
        return np.hstack([frames[: len(pitch)], pitch[: len(frames)]])

    def settings(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restore(cls, name: str, options: Options, pitch: Options | None, cmvn: dict[str, Any]) -> "ImportedCepstra":
        cmvn = cmvn | {"skipped": tuple(cmvn["skipped"])}
        return cls(name, options, pitch, Cmvn(**cmvn))

    def kaldi_configs(self) -> dict[str, str]:
        files = {f"{self.name}.conf": self.options, "online_pitch.conf": self.pitch}
        configs = {name: "\n".join(as_arguments(options)) + "\n" for name, options in files.items() if options}
        return configs | {"cmvn_opts": self.cmvn.kaldi_options()}


@dataclass(frozen=True)
class RecipeFeatures:
    """All that a `data` folder tells of its `feats.scp`, and whether CMVN divides by the deviation."""

    dimension: int
    frame_rate: int
    normalize_variance: bool
    name: str = "recipe"

    sample_rate = 16000
    context = 4
    kind = "recipe"
    profile = CEPSTRA

    def __str__(self) -> str:
        return f"a recipe's {self.dimension}-dimensional" + " variance-normalised" * self.normalize_variance

    def compute(self, samples: np.ndarray) -> np.ndarray:
        raise XlkaldiError("This model was trained on a Kaldi recipe's own features. Use it through steps_py/.")

    def settings(self) -> dict[str, Any]:
        return asdict(self)

    def kaldi_configs(self) -> dict[str, str]:
        return {"cmvn_opts": f"--norm-vars={str(self.normalize_variance).lower()}\n"}
