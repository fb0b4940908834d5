"""A foreign model's tree, HMMs, Gaussians and matrices.

A damaged file crashes Kaldi, so its programs turn each into text in a process apart, and the text is checked here.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE, Split, Tree
from xlkaldi.importing.model_files import MODEL, RESTORE, ModelFiles
from xlkaldi.kaldi.hmm import Hmms, count_states
from xlkaldi.recipe.tables import output_of
from xlkaldi.runtime.errors import InputError, KaldiError

FIRST_PASS_MODEL = "final.alimdl"
GIVE_A_GMM = "Give an earlier stage of the recipe, such as the one that steps/train_sat.sh made"
_OTHER_MODELS = {b"<Nnet": "a neural network", b"<SGMM": "a subspace GMM", b"<FullGMM>": "a full-covariance GMM"}
_SMALLEST_WEIGHT = 1e-10


@dataclass(frozen=True, eq=False)
class Parameters:
    tree: Tree
    topology: str
    hmms: Hmms
    states: np.ndarray  # sorted rows of (unit, state, leaf)
    mixtures: Mixtures
    unadapted: Mixtures | None

    @classmethod
    def read(cls, files: ModelFiles) -> "Parameters":
        topology, states, mixtures = _read_model(files, MODEL)
        tree, unadapted, hmms = _read_tree(files), None, None
        if tree.leaf_count == len(mixtures.sizes):
            with suppress(KaldiError):
                hmms = Hmms.untrained(tree.to_kaldi(), topology)
        if hmms is None or not np.array_equal(np.unique(np.column_stack(hmms.table[:3])[1:], axis=0), states):
            raise InputError(files.place("tree"), f"this is not the tree of {MODEL}", "Take both from one stage")
        if FIRST_PASS_MODEL in files:
            _, first_states, unadapted = _read_model(files, FIRST_PASS_MODEL)
            same_size = np.array_equal(unadapted.sizes, mixtures.sizes) and unadapted.means.size == mixtures.means.size
            if not same_size or not np.array_equal(first_states, states):
                problem = f"its states or Gaussians are not those of {MODEL}"
                raise InputError(files.place(FIRST_PASS_MODEL), problem, "Take both from one stage, or remove this one")
        return cls(tree, topology, hmms, states, mixtures, unadapted)

    @property
    def unit_count(self) -> int:
        return int(self.states[-1, 0])

    @property
    def dimension(self) -> int:
        return self.mixtures.means.shape[1]


def read_matrix(files: ModelFiles, name: str) -> np.ndarray:
    with _parsing(files, name):
        rows = _as_text("copy-matrix", files.read(name)).strip(" \n[]").splitlines()
        return np.vstack([_numbers(row) for row in rows])


def read_vector(files: ModelFiles, name: str) -> np.ndarray:
    with _parsing(files, name):
        return _numbers(_as_text("copy-vector", files.read(name)).strip(" \n[]"))


@contextmanager
def _parsing(files: ModelFiles, name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, AssertionError, StopIteration, RecursionError, KaldiError):
        raise InputError(files.place(name), "this file is damaged, or not of its usual kind", RESTORE) from None


def _as_text(program: str, content: bytes) -> str:
    text = output_of(program, ["--binary=false", "-", "-"], content)
    _require(bool(text))
    return text or ""


def _require(soundness: object) -> None:
    if not soundness:
        raise ValueError


def _numbers(text: str) -> np.ndarray:
    numbers = np.array(text.split(), float)
    _require(np.isfinite(numbers).all())
    return numbers


def _read_model(files: ModelFiles, name: str) -> tuple[str, np.ndarray, Mixtures]:
    content = files.read(name)
    for token, kind in _OTHER_MODELS.items():
        if token in content:
            raise InputError(files.place(name), f"this is {kind}, and only diagonal GMMs are imported", GIVE_A_GMM)
    if b"<Tuples>" in content:
        raise InputError(files.place(name), "this has the HMMs of a chain model", GIVE_A_GMM)
    if content.rstrip().endswith(b"</TransitionModel>"):
        raise InputError(files.place(name), "this has HMMs but no Gaussians, as in a neural system", GIVE_A_GMM)
    with _parsing(files, name):
        transitions, _, gaussians = _as_text("gmm-copy", content).partition("</TransitionModel>")
        topology = re.findall(r"<Topology>.*</Topology>", transitions, re.DOTALL)[0] + "\n"
        states = np.array(re.findall(r"<Triples>([^<]*)", transitions)[0].split()[1:], int).reshape(-1, 3)
        states, mixtures = np.unique(states, axis=0), _parse_mixtures(gaussians)
        _require(np.array_equal(np.unique(states[:, 2]), np.arange(len(mixtures.sizes))))
        try:
            units = sorted(count_states(topology))
        except ValueError as error:
            raise InputError(files.place(name), str(error), "Train with a pdf class for each state") from None
        if units != list(range(1, len(units) + 1)):
            raise InputError(files.place(name), "its phone ids have gaps", "Train with ids that count up from 1")
    return topology, states, mixtures


def _parse_mixtures(text: str) -> Mixtures:
    weights, scaled_means, precisions = (
        [_numbers(found) for found in re.findall(rf"<{field}>\s*\[([^]]*)]", text)]
        for field in ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
    )
    sizes = np.array([len(part) for part in weights])
    shares = np.concatenate(weights)
    scaled, precision = (np.concatenate(parts).reshape(len(shares), -1) for parts in (scaled_means, precisions))
    _require(sizes.all() and (precision > 0).all() and (shares >= 0).all())
    _require(np.allclose([part.sum() for part in weights], 1, atol=0.01))
    return Mixtures(sizes, np.maximum(shares, _SMALLEST_WEIGHT), scaled / precision, 1 / precision)


def _read_tree(files: ModelFiles) -> Tree:
    with _parsing(files, "tree"):
        text = _as_text("copy-tree", files.read("tree"))
        width, centre = map(int, text.split(maxsplit=3)[1:3])
        if (width, centre) not in ((1, 0), (3, 1)):
            problem = f"its context has width {width} and central position {centre}"
            raise InputError(files.place("tree"), problem, "Give a monophone or triphone model")
        tree = Tree.from_kaldi(text.encode())
        for node in tree.nodes():
            if isinstance(node, Split):
                _require(node.key in (LEFT, CENTRE, RIGHT, STATE) and all(0 <= n < 1 << 15 for n in node.values))
            else:
                _require(node >= 0)
        return tree
