"""The `check` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import NO_LEXICON


def check(
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    lexicon: options.AnyLexicon = None,
    language: options.Language = None,
    alphabet: options.Alphabet = "ipa",
    tiers: options.Tiers = None,
    speakers: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    channel: options.Channel = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """List all the problems of a corpus, each with its place and fix, and sum it up. Errors give exit status 1."""
    from xlkaldi.corpus.layout import corpus_folder

    if lexicon is None and (beside := corpus_folder(corpus) / "lexicon.txt").exists():
        lexicon = beside
    findings = xk.check_corpus(
        corpus,
        None if lexicon == NO_LEXICON else lexicon,
        alphabet=alphabet,
        language=language,
        tiers=tiers,
        speakers=speakers,
        encoding=encoding,
        channel=channel,
        allow_commands=allow_commands,
    )
    print(findings)
    if findings.errors:
        raise Exit(1)
