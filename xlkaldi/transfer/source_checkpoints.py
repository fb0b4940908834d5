"""What a build keeps on disk, so that it can go on after being stopped."""

import hashlib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy

import xlkaldi
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.acoustic.tree import Tree
from xlkaldi.features.space import FeatureSpace
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import checksum, is_sealed, seal


@dataclass(frozen=True)
class Checkpoint:
    """The result of the last finished stage, to the last bit. `key` is a hash of all that it depends on."""

    path: Path
    key: str

    @classmethod
    def of(cls, stages: Stages, folder: Path, *options: object) -> "Checkpoint":
        speech, lang, digest = stages.speech, stages.lang, hashlib.sha256(stages.lang.fst)
        code = [checksum(path) for path in sorted(Path(xlkaldi.__file__).parent.rglob("*.py"))]
        program = code, np.__version__, scipy.__version__
        given = speech.front_end.settings(), lang.words, lang.inventory.to_json(), stages.settings, options
        digest.update(repr((program, given)).encode())
        contents = speech.workspace.map(checksum, [shard.path for shard in speech.shards])
        for shard, content in zip(speech.shards, contents, strict=True):
            digest.update(repr((content, shard.ids, shard.speakers, shard.transcripts)).encode())
        return cls(folder / "checkpoint.npz", digest.hexdigest())

    def finished(self) -> int:
        """How many stages there is no need to repeat."""
        if not is_sealed(self.path, self.key):
            return 0
        with np.load(self.path) as arrays:
            return int(arrays["finished"])

    def write(self, finished: int, trained: Trained) -> None:
        model, speech = trained.model, trained.speech
        assert speech.written_space
        transforms = {speaker: each for shard in speech.shards for speaker, each in shard.transforms.items()}
        arrays = {
            "finished": finished,
            "tree": np.frombuffer(model.hmms.tree, np.uint8),
            "transitions": np.frombuffer(model.hmms.transitions, np.uint8),
            "occupancy": model.occupancy,
            "context": model.space.context,
            "projection": model.space.projection,
            "written_projection": speech.written_space.projection,
            "rotation": speech.shards[0].rotation,
            "left_out": np.array(sorted(speech.left_out), str),
            "speakers": np.array(list(transforms), str),
            "transforms": np.array(list(transforms.values()), np.float32),  # the precision at which they are applied
            **_packed("mixtures", model.mixtures),
            **_packed("unadapted", model.unadapted),
        }
        for number, alignment in enumerate(trained.alignments):
            arrays |= _packed(f"alignment{number}", alignment)
        with atomic_file(self.path, durable=False) as partial, partial.open("wb") as file:
            np.savez(file, **{name: each for name, each in arrays.items() if each is not None})
        seal(self.path, self.key)

    def read(self, stages: Stages) -> Trained:
        """With the speech of `stages`, which made it, projected anew."""
        with np.load(self.path) as arrays:
            space = FeatureSpace(stages.speech.front_end, arrays.get("projection"), int(arrays["context"]))
            tree = arrays["tree"].tobytes()
            model = AcousticModel(
                space,
                stages.lang.inventory,
                Tree.from_kaldi(tree),
                Hmms(tree, arrays["transitions"].tobytes()),
                _unpacked("mixtures", Mixtures, arrays),
                arrays["occupancy"],
                _unpacked("unadapted", Mixtures, arrays) if "unadapted_sizes" in arrays else None,
            )
            speech = stages.speech.in_space(replace(space, projection=arrays.get("written_projection")))
            if "rotation" in arrays:
                speech = speech.rotated(arrays["rotation"])
            speech = speech.with_transforms(dict(zip(arrays["speakers"].tolist(), arrays["transforms"], strict=True)))
            speech = replace(speech, space=space, left_out=frozenset(arrays["left_out"].tolist()))
            alignments = [_unpacked(f"alignment{n}", Alignment, arrays) for n in range(len(speech.shards))]
        return Trained(model, speech, alignments)


def _packed(name: str, value: Any) -> dict[str, Any]:
    """Of a dataclass of arrays."""
    return {f"{name}_{field.name}": getattr(value, field.name) for field in fields(value)} if value else {}


def _unpacked(name: str, kind: Any, arrays: Any) -> Any:
    return kind(**{field.name: arrays[f"{name}_{field.name}"] for field in fields(kind)})
