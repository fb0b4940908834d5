"""The decoding graph, HCLG."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.grammar import FILE_PATTERNS, Grammar
from xlkaldi.decoding.transducers import Transducers
from xlkaldi.kaldi.graphs import add_word_penalty
from xlkaldi.lang.inventory import symbol_table
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.folders import MANIFEST, check_no_part, read_json

LARGEST_PENALTY = 1000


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
