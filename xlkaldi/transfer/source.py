"""A source: what other languages have to lend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.acoustic.gmm.transforms import Scatter
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory, Unit
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE, Node, Possible, Tree, choice, copy_reachable
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Utterance
from xlkaldi.features.front_end import FrontEnd, restore_front_end, store_front_end
from xlkaldi.features.request import FeatureRequest
from xlkaldi.features.space import FeatureSpace
from xlkaldi.runtime.arrays import save_array
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.folders import FolderFormat, read_json, write_json
from xlkaldi.transfer import source_files as files
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source_files import LanguageStatistics

SOURCE_FOLDER = FolderFormat("source", 2, "xlkaldi source build")
BUILT_IN = Path(__file__).with_name("built_in")


@dataclass(frozen=True, eq=False)
class AlignedFrames:
    """One shard of a source's speech, in its model's space and adapted to each speaker."""

    frames: np.ndarray
    alignment: Alignment
    languages: np.ndarray  # of each utterance

    def write(self, stem: Path) -> None:
        fits_half_precision = np.abs(self.frames).max(initial=0) <= np.finfo(np.float16).max
        save_array(stem.with_suffix(".npy"), self.frames.astype(np.float16 if fits_half_precision else np.float32))
        labels = {name: getattr(self.alignment, name) for name in ("units", "states", "starts", "offsets")}
        np.savez_compressed(stem.with_suffix(".npz"), languages=self.languages, **labels)

    @classmethod
    def read(cls, stem: Path) -> "AlignedFrames":
        with np.load(stem.with_suffix(".npz")) as stored:
            labels = dict(stored)
        languages = labels.pop("languages")
        return cls(np.load(stem.with_suffix(".npy"), mmap_mode="r"), Alignment(**labels), languages)

    def of_languages(self, languages: Sequence[int]) -> "AlignedFrames":
        """The utterances of those languages, which are numbered in the order given. There must be some."""
        kept, places = np.nonzero(self.languages[:, None] == np.array(languages))
        frames = self.frames[np.repeat(np.isin(self.languages, languages), np.diff(self.alignment.offsets))]
        return AlignedFrames(frames, Alignment.join([self.alignment.by_utterance[n] for n in kept]), places)


@dataclass(frozen=True, eq=False)
class Source:
    """One model of several languages. Its units have languages, unless phones with one symbol are simply pooled.

    `scatter` holds LDA's statistics, if they are known. `folder` may hold the speech's aligned frames too.
    """

    model: AcousticModel = field(repr=False)
    languages: tuple[str, ...]
    statistics: LanguageStatistics = field(repr=False)
    scatter: Scatter | None = field(repr=False)
    folder: Path
    chosen_from: tuple[str, ...] = field(default=(), repr=False)  # after `restricted_to`, all the folder's languages

    def __str__(self) -> str:
        minutes = sum(self.phone_seconds.values()) / 60
        phones, features = len(self.spoken_seconds), self.model.space.front_end
        return f"Source of {phones} phones, on {features} features of {minutes:.0f} min of {', '.join(self.languages)}"

    @property
    def phone_seconds(self) -> dict[str, float]:
        """How long each phone was heard, silences included."""
        phones, statistics = self.model.inventory.by_phone, self.statistics
        frames = np.bincount(statistics.monophone_states[:, 1], statistics.monophones.occupancy, len(phones) + 1)
        return dict(zip(phones, (frames[1:] / self.model.space.front_end.frame_rate).tolist(), strict=True))

    @property
    def spoken_seconds(self) -> dict[str, float]:
        """Of each phone that can stand in for another language's."""
        seconds = self.phone_seconds
        return {phone: seconds[phone] for phone in self.model.inventory.spoken_phones if seconds[phone] > 0}

    @property
    def seconds_by_language(self) -> dict[str, dict[str, float]]:
        """As `spoken_seconds`, for each language."""
        inventory, rate = self.model.inventory, self.model.space.front_end.frame_rate
        table, spoken = self.statistics.phone_frames(len(self.languages), len(inventory.by_phone)), self.spoken_seconds
        return {
            language: {
                phone: n / rate for phone, n in zip(inventory.by_phone, row, strict=True) if n and phone in spoken
            }
            for language, row in zip(self.languages, table.tolist(), strict=True)
        }

    def model_of(self, target: Inventory, phone_map: PhoneMap) -> AcousticModel:
        """A model of another language's units, made of the states that `phone_map` names."""
        return mapped_model(self.model, target, phone_map, self.lenders)

    @property
    def lenders(self) -> dict[str, str]:
        """The language that lends each phone: the first chosen one that has it or, with no choice, that with most."""
        phones = self.model.inventory.by_phone
        frames = self.statistics.phone_frames(len(self.languages), len(phones))
        best = (frames > 0 if self.chosen_from else frames).argmax(0)
        return {phone: self.languages[best[n]] for n, phone in enumerate(phones) if frames[:, n].any()}

    def restricted_to(self, languages: Sequence[str]) -> "Source":
        """Lending only what `languages` have, the earlier ones first. Gaussians that pool languages stay pooled."""
        chosen = tuple(dict.fromkeys([languages] if isinstance(languages, str) else languages))
        unknown = [name for name in chosen if name not in self.languages]
        if unknown or not chosen:
            problem = f"the source has no language {unknown[0]!r}" if unknown else "no language is named"
            raise InputError(parameter("languages"), problem, f"Choose among {', '.join(self.languages)}")
        statistics = self.statistics.of_languages([self.languages.index(name) for name in chosen])
        source = replace(self, languages=chosen, statistics=statistics, chosen_from=self.chosen_from or self.languages)
        if not source.spoken_seconds:
            raise InputError(
                parameter("languages"), f"the source has no aligned speech of {', '.join(chosen)}", "Choose others"
            )
        return source

    def found_at(self, front_end: FrontEnd) -> "Source":
        """With the encoder's weights taken from where `front_end` has them, if they are the same ones."""
        if front_end != self.model.space.front_end:
            return self
        return replace(self, model=self.model.with_front_end(front_end))

    @property
    def has_frames(self) -> bool:
        """Whether `folder` holds the speech's aligned frames."""
        return any(self.folder.glob("frames-*.npy"))

    def aligned_frames(self) -> list[AlignedFrames]:
        """Empty for a source of parameters only."""
        parts = [AlignedFrames.read(path) for path in sorted(self.folder.glob("frames-*.npy"))]
        if not self.chosen_from:
            return parts
        chosen = [self.chosen_from.index(name) for name in self.languages]
        return [part.of_languages(chosen) for part in parts if np.isin(part.languages, chosen).any()]

    def write_parameters(self) -> None:
        """Write the model and its statistics, but no frames, into `folder`."""
        model, space = self.model, self.model.space
        arrays: dict[str, Any] = {
            "tree": np.frombuffer(model.hmms.tree, np.uint8),
            **({} if space.projection is None else {"projection": space.projection.astype(np.float32)}),
            "occupancy": model.occupancy.astype(np.float32),
            **files.pack_mixtures("mixture", model.mixtures),
            **files.pack_mixtures("unadapted", model.unadapted),
            **(files.pack_scatter(self.scatter) if self.scatter else {}),
            **files.pack_statistics(self.statistics),
        }
        np.savez_compressed(self.folder / "parameters.npz", **arrays)
        features = {"front_end": store_front_end(space.front_end), "context": space.context}
        write_json(self.folder / "source.json", {"languages": self.languages, **features, **model.inventory.to_json()})

    @classmethod
    def read(cls, folder: str | Path) -> "Source":
        """From a folder that `build_source` or `import_source` made."""
        folder = Path(folder)
        with SOURCE_FOLDER.reading(folder):
            stored = read_json(folder / "source.json")
            with np.load(folder / "parameters.npz") as arrays:
                model = AcousticModel.assemble(
                    FeatureSpace(restore_front_end(stored["front_end"]), arrays.get("projection"), stored["context"]),
                    Inventory.from_json(stored),
                    Tree.from_kaldi(arrays["tree"].tobytes()),
                    files.unpack_mixtures("mixture", arrays),
                    arrays["occupancy"],
                    files.unpack_mixtures("unadapted", arrays) if "unadapted_levels" in arrays else None,
                )
                return cls(
                    model,
                    tuple(stored["languages"]),
                    files.unpack_statistics(arrays),
                    files.unpack_scatter(arrays) if "scatter" in arrays else None,
                    folder,
                )

    @classmethod
    def read_default(cls) -> "Source":
        """The shipped source on MFCC, for work that needs no target speech."""
        return cls.read(BUILT_IN / "mfcc")

    @classmethod
    def built_in(cls, front_end: FrontEnd) -> "Source":
        """The shipped source on `front_end` if there is one, and else on MFCC of its band."""
        for folder in sorted(BUILT_IN.iterdir()):
            if restore_front_end(read_json(folder / "source.json")["front_end"]) == front_end:
                return cls.read(folder)
        return cls.read(BUILT_IN / ("mfcc-telephone" if front_end.sample_rate < 16000 else "mfcc"))


def front_end_and_source(
    request: FeatureRequest, speech: Iterable[Utterance], source: Source | None, languages: Sequence[str] | None
) -> tuple[FrontEnd, Source]:
    """The target's front end, and `source` or the built-in one, which may be on another front end."""
    front_end = request.resolve(speech, like=source.model.space.front_end if source else None)
    source = (source or Source.built_in(front_end)).found_at(front_end)
    return front_end, source.restricted_to(languages) if languages else source


def mapped_model(
    source: AcousticModel, target: Inventory, phone_map: PhoneMap, lenders: Mapping[str, str] | None = None
) -> AcousticModel:
    """A model of the target's units, made of the source's tree and Gaussians.

    Every target state has its own copies, so two phones that map to one can grow apart in adaptation.
    Where the source's units have languages, `lenders` names the one to take each source phone from.
    """
    origins: list[int] = []

    states = {phone: phone_map.states(phone, target, source.inventory) for phone in target.by_phone}

    def closest(phone: str, like: Unit) -> int:
        return _closest_unit(source.inventory, phone, like._replace(language=(lenders or {}).get(phone, "")))

    def source_unit(unit_id: int, state: int) -> int:
        unit = target.unit(unit_id)
        return closest(states[unit.phone][state].phone, unit)

    def own_leaf(origin: int, _: Possible) -> int:
        origins.append(origin)
        return len(origins) - 1

    # A left neighbour is heard by its last state, and a right one by its first.
    neighbours = {
        key: {0: 0} | {unit: source_unit(unit, state) for unit in range(1, len(target.units) + 1)}
        for key, state in ((LEFT, -1), (RIGHT, 0))
    }

    def subtree(phone: str, state: int) -> Node:
        centres = {unit: source_unit(unit, state) for unit in target.by_phone[phone]}
        chain, possible = states[phone], neighbours | {CENTRE: centres, STATE: {state: states[phone][state].state}}
        # Inside a sequence, a part's neighbour is the next part, whatever surrounds the whole.
        for key, others in ((LEFT, chain[:state][::-1]), (RIGHT, chain[state + 1 :])):
            if inner := [other.phone for other in others if other.phone != chain[state].phone]:
                possible[key] = dict.fromkeys(possible[key], closest(inner[0], Unit("", "I")))
        return copy_reachable(source.tree.root, possible, own_leaf)

    phones = [
        (ids, choice(STATE, [(frozenset([n]), subtree(phone, n)) for n in range(target.states_of(phone))]))
        for phone, ids in target.by_phone.items()
    ]
    leaves = np.array(origins)
    return AcousticModel.assemble(
        source.space,
        target,
        Tree(choice(CENTRE, phones)),
        source.mixtures.of_pdfs(leaves),
        source.occupancy[leaves],
        source.unadapted and source.unadapted.of_pdfs(leaves),
    )


def _closest_unit(inventory: Inventory, phone: str, like: Unit) -> int:
    """The unit of `phone` that has the language and word position of `like` and, if possible, its tone or none."""

    def difference(unit_id: int) -> tuple[bool, bool, bool, str, int]:
        unit = inventory.unit(unit_id)
        position = like.position or "I"
        return unit.language != like.language, unit.position != position, unit.tone != like.tone, unit.tone, unit_id

    return min(inventory.by_phone[phone], key=difference)
