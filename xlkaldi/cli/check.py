"""The `check` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import NO_LEXICON
from xlkaldi.cli.options import CorpusOptions, grouped


@grouped()
def check(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    lexicon: options.AnyLexicon = None,
    words: options.WordLists = None,
    language: options.Language = None,
    alphabet: options.Alphabet = "ipa",
    *,
    reading: CorpusOptions,
) -> None:
    """List all the problems of a corpus, each with its place and fix, and sum it up. Errors give exit status 1."""
    from xlkaldi.corpus.layout import corpus_folder

    if lexicon is None and (beside := corpus_folder(corpus) / "lexicon.txt").exists():
        lexicon = beside
    lexicon = None if lexicon == NO_LEXICON else lexicon
    findings = xk.check_corpus(
        corpus, lexicon, word_lists=words or (), alphabet=alphabet, language=language, **vars(reading)
    )
    print(findings)
    if findings.errors:
        raise Exit(1)
