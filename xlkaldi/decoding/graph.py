"""The decoding graph, HCLG."""

from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.kaldi.graphs import SELF_LOOP_SCALE, add_word_penalty, compile_arpa, compile_hclg
from xlkaldi.lang.inventory import symbol_table
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.errors import InputError, XlkaldiError

LEARNED_SELF_LOOP_SCALE = 0.5  # an encoder's frames blur where phones meet, so durations count for more


@dataclass(frozen=True, eq=False)
class Graph:
    """Transition ids in, word ids out. It fits only the model whose HMMs have the digest `hmms_digest`."""

    fst: bytes
    words: tuple[str, ...]  # by id
    hmms_digest: str
    word_penalty: float = 0.0  # already in the arcs' costs

    @classmethod
    def compile(cls, model: AcousticModel, lexicon: Lexicon, lm: LanguageModel) -> "Graph":
        """Over the words that both `lexicon` and `lm` have."""
        words = [word for word in lm.vocabulary if word in lexicon]
        if not words:
            raise InputError("the language model", "none of its words is in the lexicon", "Spell both the same way")
        lang = Lang.build(model.inventory, lexicon.restricted_to(words))
        grammar = compile_arpa(lm.restricted_to(words).to_arpa(), lang.words)
        scale = LEARNED_SELF_LOOP_SCALE if model.space.front_end.learned else SELF_LOOP_SCALE
        return cls(
            compile_hclg(model.hmms, lang.fst, lang.disambiguators, grammar, scale), lang.words, model.hmms.digest
        )

    def with_word_penalty(self, penalty: float) -> "Graph":
        if penalty == self.word_penalty:
            return self
        fst = add_word_penalty(self.fst, len(self.words), penalty - self.word_penalty)
        return replace(self, fst=fst, word_penalty=penalty)

    def check_fits(self, model: AcousticModel) -> None:
        if self.hmms_digest != model.hmms.digest:
            raise XlkaldiError("The graph was compiled for another acoustic model. Compile it again for this one.")

    def write(self, folder: Path) -> None:
        (folder / "HCLG.fst").write_bytes(self.fst)
        (folder / "words.txt").write_text(symbol_table(self.words), "utf-8")

    @classmethod
    def read(cls, folder: Path, model: AcousticModel, word_penalty: float) -> "Graph":
        words = tuple((folder / "words.txt").read_text("utf-8").split()[::2])
        return cls((folder / "HCLG.fst").read_bytes(), words, model.hmms.digest, word_penalty)
