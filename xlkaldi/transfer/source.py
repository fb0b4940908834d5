"""A source: what other languages have to lend."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.runtime.folders import FolderFormat, read_json, write_json

SOURCE_FOLDER = FolderFormat("source", 1, "xlkaldi source build")
WELL_HEARD_SECONDS = 5


@dataclass(frozen=True, eq=False)
class AlignedFrames:
    """One shard of a source's speech, in its model's space and adapted to each speaker."""

    frames: np.ndarray
    alignment: Alignment
    languages: np.ndarray  # of each utterance

    def write(self, stem: Path) -> None:
        np.save(stem.with_suffix(".npy"), self.frames.astype(np.float16))
        labels = {name: getattr(self.alignment, name) for name in ("units", "states", "starts", "offsets")}
        np.savez_compressed(stem.with_suffix(".npz"), languages=self.languages, **labels)

    @classmethod
    def read(cls, stem: Path) -> "AlignedFrames":
        with np.load(stem.with_suffix(".npz")) as stored:
            labels = dict(stored)
        languages = labels.pop("languages")
        return cls(np.load(stem.with_suffix(".npy"), mmap_mode="r"), Alignment(**labels), languages)


@dataclass(frozen=True, eq=False)
class Source:
    """One model of several languages pooled, in which phones with the same IPA symbol are one phone."""

    model: AcousticModel
    phone_seconds: Mapping[str, Mapping[str, float]]  # by language, then phone
    folder: Path

    def __str__(self) -> str:
        minutes = sum(sum(seconds.values()) for seconds in self.phone_seconds.values()) / 60
        phones, features = len(self.model.inventory.spoken_phones), self.model.space.front_end
        return f"Source of {phones} phones, on {features} features of {minutes:.0f} min of {', '.join(self.languages)}"

    @property
    def languages(self) -> list[str]:
        return list(self.phone_seconds)

    @property
    def well_heard_phones(self) -> list[str]:
        """The phones worth mapping to. In a small source, the better-heard half."""
        totals = {
            phone: sum(seconds.get(phone, 0) for seconds in self.phone_seconds.values())
            for phone in self.model.inventory.spoken_phones
        }
        enough = min(WELL_HEARD_SECONDS, float(np.quantile(list(totals.values()), 0.25)) + 1)
        return [phone for phone, total in totals.items() if total >= min(enough, max(totals.values()))]

    def aligned_frames(self) -> list[AlignedFrames]:
        return [AlignedFrames.read(path) for path in sorted(self.folder.glob("frames-*.npy"))]

    def write_parameters(self) -> None:
        self.model.write(self.folder)
        write_json(self.folder / "languages.json", self.phone_seconds)

    @classmethod
    def read(cls, folder: str | Path) -> "Source":
        folder = Path(folder)
        SOURCE_FOLDER.open(folder)
        return cls(AcousticModel.read(folder), read_json(folder / "languages.json"), folder)
