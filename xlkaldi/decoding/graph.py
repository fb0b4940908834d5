"""The decoding graph HCLG, the transducers that it is made of, and pictures of them."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xlkaldi.acoustic.hmm.inventory import symbol_table
from xlkaldi.acoustic.hmm.lang import Lang, continues
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.acceptor import check_size
from xlkaldi.decoding.grammar import FILE_PATTERNS, Grammar, merged
from xlkaldi.kaldi.graphs import add_word_penalty, compile_hclg, count_arcs, symbols_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.kaldi.objects import as_file
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.errors import InputError, SetupError, XlkaldiError
from xlkaldi.runtime.folders import MANIFEST, check_no_part, read_json

LARGEST_PENALTY = 1000
MANY_PHONES = 60  # with their tones; a graph of pieces grows with the cube of them
MOST_ARCS = 500


@dataclass(frozen=True, eq=False)
class Graph:
    """Transition ids in, word ids out. It fits only the model whose HMMs have the digest `hmms_digest`."""

    fst: bytes = field(repr=False)
    words: tuple[str, ...] = field(repr=False)  # by id
    hmms_digest: str
    word_penalty: float = 0.0  # already in the arcs' costs
    origin: Grammar | Mapping[str, bytes] | None = field(default=None, repr=False)  # the grammar, or its files unparsed
    lexicon: Lexicon | None = field(default=None, repr=False)  # of its words, when freshly compiled

    @classmethod
    def compile(
        cls, model: AcousticModel, lexicon: Lexicon, grammar: Any, slots: Mapping[str, Any] | None = None
    ) -> "Graph":
        """`grammar` and `slots` are as for `Grammar.of`. A language model's words that `lexicon` lacks are left out."""
        parts = Transducers(model, lexicon, grammar, slots)
        words = lexicon.restricted_to(parts.used)
        return cls(parts.compiled_graph, parts.lang.words, model.hmms.digest, origin=parts.grammar, lexicon=words)

    @cached_property
    def grammar(self) -> Grammar:
        """What the graph was compiled from."""
        if isinstance(self.origin, Grammar):
            return self.origin
        if not self.origin:
            raise InputError("the model", "its language model was not kept", "Give it one with `xlkaldi graph --lm`")
        with tempfile.TemporaryDirectory(prefix="xlkaldi-") as folder:
            self._write_origin(Path(folder))
            return Grammar.read(Path(folder))

    def with_word_penalty(self, penalty: float) -> "Graph":
        """The graph with this cost for each word, in place of its present one."""
        if penalty == self.word_penalty:
            return self
        if not abs(penalty) <= LARGEST_PENALTY:
            raise InputError("the word penalty", f"{penalty} is out of range", "Give a few units, up or down")
        fst = add_word_penalty(self.fst, len(self.words), penalty - self.word_penalty)
        return replace(self, fst=fst, word_penalty=penalty)

    def check_fits(self, model: AcousticModel) -> None:
        """Raises `XlkaldiError` if the graph was compiled for other HMMs."""
        if self.hmms_digest != model.hmms.digest:
            raise XlkaldiError("The graph was compiled for another acoustic model. Compile it again for this one.")

    def write(self, folder: Path) -> None:
        """`HCLG.fst`, `words.txt` and what they were compiled from, into a folder that exists."""
        check_no_part(folder / "HCLG.fst")
        (folder / "HCLG.fst").write_bytes(self.fst)
        (folder / "words.txt").write_text(symbol_table(self.words), "utf-8")
        self._write_origin(folder)

    def _write_origin(self, folder: Path) -> None:
        if isinstance(self.origin, Grammar):
            self.origin.write(folder)
        else:
            for name, content in (self.origin or {}).items():
                (folder / name).write_bytes(content)

    @classmethod
    def read(cls, folder: Path, model: AcousticModel, word_penalty: float) -> "Graph":
        """From a verified folder. Files that its manifest doesn't list are the user's."""
        words = tuple((folder / "words.txt").read_text("utf-8").split()[::2])
        ours = read_json(folder / MANIFEST)["files"]
        paths = [path for pattern in FILE_PATTERNS for path in folder.glob(pattern) if path.name in ours]
        origin = {path.name: path.read_bytes() for path in paths}
        return cls((folder / "HCLG.fst").read_bytes(), words, model.hmms.digest, word_penalty, origin)


class Transducers:
    """`L`, `G` and `HCLG` are `pywrapfst` copies with symbol tables. Each is compiled when first asked for.

    `grammar` and `slots` are as for `Grammar.of`.
    """

    def __init__(
        self, model: AcousticModel, lexicon: Lexicon, grammar: Any, slots: Mapping[str, Any] | None = None
    ) -> None:
        self.model, self.lexicon, self.grammar = model, lexicon, Grammar.of(grammar, slots)
        lexicon = merged(lexicon, self.grammar.pieces) if self.grammar.pieces else lexicon
        self.used = lexicon.restricted_to(self.grammar.words_in(lexicon))
        if isinstance(lm := self.grammar.main, LanguageModel):
            check_size(sum(map(len, lm.restricted_to([*self.used, *self.grammar.slots]).tables)), "the language model")
        self.lang = Lang.build(
            model.inventory,
            self.used,
            mark_count=self.grammar.mark_count,
            piece_ends=_piece_ends(self.grammar.pieces, self.lexicon) if self.grammar.pieces else None,
        )

    @cached_property
    def compiled_grammar(self) -> bytes:
        """G in OpenFst's binary form."""
        return self.grammar.compile(self.lang.words)

    @cached_property
    def compiled_graph(self) -> bytes:
        """HCLG in OpenFst's binary form."""
        scale = self.model.space.front_end.profile.self_loop_scale
        return compile_hclg(self.model.hmms, self.lang.fst, self.lang.disambiguators, self.compiled_grammar, scale)

    @property
    def words(self) -> Any:
        """The symbol table."""
        return symbols_of(self.lang.words)

    @property
    def L(self) -> Any:
        """From units and disambiguation symbols to the grammar's words."""
        return self._labelled(self.lang.fst, symbols_of(self.lang.unit_names))

    @property
    def G(self) -> Any:
        """The grammar, over `words`."""
        return self._labelled(self.compiled_grammar, self.words)

    @property
    def HCLG(self) -> Any:
        """From transition ids, each named unit/state/id, to words. It has no word penalty."""
        table, unit = self.model.hmms.table, self.model.inventory.unit
        names = [f"{unit(table.unit[n])}/{table.state[n]}/{n}" for n in range(1, len(table.unit))]
        return self._labelled(self.compiled_graph, symbols_of(["<eps>", *names]))

    def _labelled(self, content: bytes, inputs: Any) -> Any:
        return pywrapfst.Fst.read_from_string(content).set_input_symbols(inputs).set_output_symbols(self.words)


def _piece_ends(pieces: Lexicon, words: Lexicon) -> dict[str, tuple[bool, ...]]:
    """Whether each piece ends a word, is continued, or may do either.

    With many phones, a new word begins and ends only with phones that some known word begins or ends with.
    """
    if len(pieces.phones) <= MANY_PHONES:
        return dict.fromkeys(pieces, (True, False))
    firsts, lasts = ({each.phones[edge] for variants in words.values() for each in variants} for edge in (0, -1))

    def choices(piece: str) -> tuple[bool, ...]:
        if piece not in words and not continues(piece) and not any(each.phones[0] in firsts for each in pieces[piece]):
            return ()
        return (True, False) if piece in words or any(each.phones[-1] in lasts for each in pieces[piece]) else (False,)

    return {piece: choices(piece) for piece in pieces}


def to_dot(fst: Any) -> str:
    """In Graphviz's language."""
    fst = pywrapfst.convert(pywrapfst.Fst.read_from_string(fst.write_to_string()), "vector")
    if (size := max(count_arcs(fst), fst.num_states())) > MOST_ARCS:
        problem = f"it has {size:,} arcs or states, and at most {MOST_ARCS} can be drawn"
        raise InputError("the FST", problem, "Draw one made from a few words")
    if fst.start() < 0 or not fst.verify():
        raise InputError("the FST", "it is empty or damaged", "Give it a start state, and arcs that lead to states")
    with as_file(b"") as path:
        fst.draw(path, acceptor=bool(fst.properties(pywrapfst.ACCEPTOR, True)), portrait=True, width=100, height=100)
        return Path(path).read_text("utf-8")


def to_svg(fst: Any) -> str:
    """Needs Graphviz's `dot`."""
    text = to_dot(fst)
    if not (program := shutil.which("dot")):
        raise SetupError("Drawing needs Graphviz's `dot` program. Install graphviz, or use `to_dot`.")
    done = subprocess.run([program, "-Tsvg"], input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SetupError(f"Graphviz could not draw the FST: {done.stderr.strip()}")
    return done.stdout
