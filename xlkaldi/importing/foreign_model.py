"""A model that another tool trained: its phones, tree, HMMs, Gaussians and matrices.

A damaged file crashes Kaldi, so its programs turn each into text in a separate process, and the text is checked here.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.inventory import POSITIONS, Unit
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE, Split, Tree
from xlkaldi.features.cepstra import ImportedCepstra
from xlkaldi.importing.feature_options import Deltas, Splicing
from xlkaldi.importing.model_files import MODEL, RESTORE, ModelFiles
from xlkaldi.kaldi.hmm import Hmms, count_states
from xlkaldi.lexicon.alphabets import Alphabet, opaque
from xlkaldi.phonology import Phone
from xlkaldi.recipe.tables import output_of
from xlkaldi.runtime.errors import InputError, KaldiError, parameter
from xlkaldi.runtime.progress import log, some_of

FIRST_PASS_MODEL = "final.alimdl"
GIVE_A_GMM = "Give an earlier stage of the recipe, such as the one that steps/train_sat.sh made"
_OTHER_MODELS = {b"<Nnet": "a neural network", b"<SGMM": "a subspace GMM", b"<FullGMM>": "a full-covariance GMM"}
_SMALLEST_WEIGHT = 1e-10

_NOISE_NAME = re.compile(r"sil|spn|nsn|noise|oov|unk|<.+>|\[.+]", re.IGNORECASE)
_OWN_LANG = f"Give the lang folder that the model was trained with as {parameter('lang')}"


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
        if tree.pdf_count == len(mixtures.sizes):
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


@dataclass(frozen=True)
class PhoneTable:
    """`names` are by id, from 1. `place` is where they were read."""

    names: tuple[str, ...]
    nonspeech: frozenset[int]
    silence: int
    place: str

    @classmethod
    def of_lang(cls, folder: Path, parameters: Parameters) -> "PhoneTable":
        files = ModelFiles(folder)
        names = read_names(files, parameters)

        def ids(name: str) -> list[int]:
            fields = files.text(name).split()
            if not fields or not set(fields) <= set(map(str, range(1, len(names) + 1))):
                raise InputError(files.place(name), "these are not ids of the model's phones", _OWN_LANG)
            return list(map(int, fields))

        silence, *_ = ids("phones/optional_silence.int")
        return cls(names, frozenset([silence, *ids("phones/silence.int")]), silence, files.place("phones.txt"))

    @classmethod
    def guess(cls, names: tuple[str, ...], parameters: Parameters, place: str) -> "PhoneTable":
        """Silences and noises have the usual names or, from `prepare_lang.sh`, HMMs that can step back."""
        table = parameters.hmms.table
        stepping_back = set(table.unit[(table.destination >= 0) & (table.destination < table.state)].tolist())
        named = {n for n, name in enumerate(names, 1) if _NOISE_NAME.fullmatch(without_position(name)[0])}
        nonspeech = frozenset(named | stepping_back)
        bare = [n for n in sorted(nonspeech) if not without_position(names[n - 1])[1]]
        silences = [n for n in bare if names[n - 1].strip("<>[]!").lower() in ("sil", "silence")]
        if not silences and len(bare) != 1:
            raise InputError(place, "this doesn't tell which phone is silence", _OWN_LANG)
        return cls(names, nonspeech, (silences or bare)[0], place)

    def units(self, alphabet: str) -> tuple[Unit, ...]:
        convert, units, others = Alphabet.named(alphabet).convert, [], set[str]()
        for n, (name, position) in enumerate(map(without_position, self.names), 1):
            if n in self.nonspeech:
                units.append(Unit(name, position))
                continue
            phone = Phone.parse(convert(name) or opaque(name))
            if not phone.is_ipa and alphabet != "opaque":
                others.add(name)
            units.append(Unit(phone.symbol, position, phone.tone))
        spoken = {without_position(name)[0] for n, name in enumerate(self.names, 1) if n not in self.nonspeech}
        problem = f"these phones are not {Alphabet.named(alphabet).title}: {some_of(sorted(others))}"
        if 3 * len(others) > len(spoken):
            raise InputError(
                self.place, problem, f"Give another {parameter('alphabet')}: ipa, arpabet, xsampa or opaque"
            )
        if others:
            log.warning("%s: %s. Only speech can map to them.", self.place, problem)
        return tuple(units)


@dataclass(frozen=True, eq=False)
class ForeignModel:
    parameters: Parameters
    phones: PhoneTable
    front_end: ImportedCepstra
    context: Deltas | Splicing
    speaker_adaptive: bool
    language: str
    alphabet: str = "ipa"


def without_position(name: str) -> tuple[str, str]:
    """A name's phone, and its place in the word if it has one."""
    phone, _, position = name.rpartition("_")
    return (phone, position) if phone and position in tuple(POSITIONS) else (name, "")


def read_names(files: ModelFiles, parameters: Parameters) -> tuple[str, ...]:
    rows = [line.split() for line in files.text("phones.txt").splitlines() if line.strip()]
    return names_by_id(rows, parameters, files.place("phones.txt"))


def names_by_id(rows: Iterable[Sequence[str]], parameters: Parameters, place: str) -> tuple[str, ...]:
    """From a symbol table's (name, id) rows, less epsilon and the disambiguation symbols."""
    by_id = {" ".join(row[1:]): row[0] for row in rows if row and not re.fullmatch(r"#\S+|<eps>", row[0])}
    ids = [str(n) for n in range(1, parameters.unit_count + 1)]
    if by_id.keys() != set(ids):
        raise InputError(place, f"these are not the {len(ids)} phones of {MODEL}", "Use the table it was trained with")
    return tuple(by_id[n] for n in ids)
