"""The acoustic model, and its files in Kaldi's formats."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.inventory import Inventory, symbol_table
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.nnet.network import Network, ShallowNetwork, read_network, write_network
from xlkaldi.acoustic.scorer import Mix, Scorer
from xlkaldi.features.front_end import FrontEnd, restore_front_end, store_front_end
from xlkaldi.features.space import FeatureSpace
from xlkaldi.kaldi.gmm import model_file, parse_model_file
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.objects import matrix_text, read_matrix
from xlkaldi.runtime.folders import check_no_part, read_json, write_json


@dataclass(frozen=True, eq=False)
class AcousticModel:
    """HMMs of `inventory`, tied by `tree`, over frames in `space`.

    In a speaker-adaptive model `mixtures` expect each speaker's fMLLR transform, and `unadapted` serve the
    first pass that finds it. A `network` adds its scores to those of `mixtures` in recognition, but not in alignment.
    """

    space: FeatureSpace
    inventory: Inventory
    tree: Tree
    hmms: Hmms
    mixtures: Mixtures
    occupancy: np.ndarray  # training frames of each leaf
    unadapted: Mixtures | None = None
    network: Network | ShallowNetwork | None = None

    @classmethod
    def assemble(
        cls,
        space: FeatureSpace,
        inventory: Inventory,
        tree: Tree,
        mixtures: Mixtures,
        occupancy: np.ndarray,
        unadapted: Mixtures | None = None,
    ) -> "AcousticModel":
        """With the topology's own transition probabilities."""
        hmms = Hmms.untrained(tree.to_kaldi(), inventory.topology)
        return cls(space, inventory, tree, hmms, mixtures, occupancy, unadapted)

    @property
    def scorer(self) -> Scorer:
        """What scores frames in recognition: the Gaussians, or their mix with the network."""
        return Mix((self.network, self.mixtures), self.network.mix.tolist()) if self.network else self.mixtures

    def first_pass(self) -> "AcousticModel":
        """The model for speech that has no speaker transform."""
        return replace(self, mixtures=self.unadapted, unadapted=None, network=None) if self.unadapted else self

    @property
    def network_reads_front_end(self) -> bool:
        """LDA drops much of what learned frames hold. Cepstra reach the network as they reach `mixtures`."""
        return self.space.front_end.profile.network.reads_front_end

    @property
    def leaf_units(self) -> np.ndarray:
        """A unit that uses each leaf."""
        return self.hmms.table.unit[self.hmms.transition_of_pdf]

    @property
    def phone_states(self) -> np.ndarray:
        """A number for each leaf, the same for leaves of one state of one phone."""
        table, rows = self.hmms.table, self.hmms.transition_of_pdf
        return self.inventory.phone_numbers[self.leaf_units] * (table.state.max() + 1) + table.state[rows]

    @property
    def spoken_leaves(self) -> np.ndarray:
        """For each leaf, whether it models speech."""
        return self.inventory.is_speech[self.leaf_units]

    def with_front_end(self, front_end: FrontEnd) -> "AcousticModel":
        """The same parameters, over the frames of `front_end`."""
        return replace(self, space=replace(self.space, front_end=front_end))

    def write_kaldi_files(self, folder: Path) -> None:
        """What Kaldi's scripts look for in an `exp` folder, apart from `phones.txt` and `cmvn_opts`."""
        check_no_part(folder / "final.mdl")
        (folder / "tree").write_bytes(self.hmms.tree)
        (folder / "final.mdl").write_bytes(model_file(self.hmms, self.mixtures.native))
        (folder / "final.occs").write_text(matrix_text(self.occupancy))
        if self.unadapted:
            (folder / "final.alimdl").write_bytes(model_file(self.hmms, self.unadapted.native))
        if self.space.projection is not None:
            (folder / "final.mat").write_text(matrix_text(self.space.projection))
            context = self.space.context
            (folder / "splice_opts").write_text(f"--left-context={context} --right-context={context}\n")

    def write(self, folder: Path) -> None:
        """Kaldi's files, the front end, the units and any network, into a folder that exists."""
        self.write_kaldi_files(folder)
        front_end = self.space.front_end
        (folder / "phones.txt").write_text(symbol_table(["<eps>", *self.inventory.units]), "utf-8")
        for name, content in front_end.kaldi_configs().items():
            (folder / name).write_text(content)
        write_json(folder / "features.json", {"front_end": store_front_end(front_end), "context": self.space.context})
        write_json(folder / "units.json", self.inventory.to_json())
        if self.network:
            write_network(self.network, folder)

    @classmethod
    def read(cls, folder: Path) -> "AcousticModel":
        """From files that `write` made and whose checksums have been verified."""
        features, tree = read_json(folder / "features.json"), (folder / "tree").read_bytes()
        projection = read_matrix(folder / "final.mat") if (folder / "final.mat").exists() else None
        transitions, arrays = parse_model_file((folder / "final.mdl").read_bytes())
        first_pass = folder / "final.alimdl"
        front_end = restore_front_end(features["front_end"])
        return cls(
            FeatureSpace(front_end, projection, features["context"]),
            Inventory.from_json(read_json(folder / "units.json")),
            Tree.from_kaldi(tree),
            Hmms(tree, transitions),
            Mixtures(*arrays),
            np.array((folder / "final.occs").read_text().split()[1:-1], float),
            Mixtures(*parse_model_file(first_pass.read_bytes())[1]) if first_pass.exists() else None,
            read_network(folder, front_end.profile.network.reads_front_end),
        )
