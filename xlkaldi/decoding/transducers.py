"""L, G and HCLG for one model, lexicon and grammar."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.fst_checks import check_size
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.kaldi.graphs import compile_hclg, symbols_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel


class Transducers:
    """`L`, `G` and `HCLG` are `pywrapfst` copies with symbol tables. Each is compiled when first asked for.

    `grammar` and `slots` are as for `Grammar.of`.
    """

    def __init__(
        self, model: AcousticModel, lexicon: Lexicon, grammar: Any, slots: Mapping[str, Any] | None = None
    ) -> None:
        self.model, self.lexicon, self.grammar = model, lexicon, Grammar.of(grammar, slots)
        lexicon = Lexicon({**lexicon, **self.grammar.pieces}) if self.grammar.pieces else lexicon
        self.used = lexicon.restricted_to(self.grammar.words_in(lexicon))
        if isinstance(lm := self.grammar.main, LanguageModel):
            check_size(sum(map(len, lm.restricted_to([*self.used, *self.grammar.slots]).tables)), "the language model")
        self.lang = Lang.build(model.inventory, self.used, mark_count=self.grammar.mark_count)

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
