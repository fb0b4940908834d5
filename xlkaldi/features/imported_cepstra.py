"""The MFCC or PLP of a model that was trained elsewhere, as a front end."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from xlkaldi.features.cmvn import Cmvn
from xlkaldi.features.profile import CEPSTRA
from xlkaldi.kaldi import signal
from xlkaldi.kaldi.signal_options import PITCH_COLUMNS, Options, as_arguments

LEAST_PLP_DITHER = 1e-4  # digital silence has no finite PLP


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
        return cls(name, options, pitch, Cmvn(**cmvn | {"skipped": tuple(cmvn["skipped"])}))

    def kaldi_configs(self) -> dict[str, str]:
        files = {f"{self.name}.conf": self.options, "online_pitch.conf": self.pitch}
        configs = {name: "\n".join(as_arguments(options)) + "\n" for name, options in files.items() if options}
        return configs | {"cmvn_opts": self.cmvn.kaldi_options()}
