"""Kaldi's MFCC and PLP as a front end."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlkaldi.features.profile import CEPSTRA
from xlkaldi.kaldi import signal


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
