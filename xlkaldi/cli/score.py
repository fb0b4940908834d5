"""The `score` command."""

from pathlib import Path
from typing import Annotated

import typer


def score(
    reference: Annotated[Path, typer.Argument(help="A corpus, a split list, or a file of 'id word word' lines.")],
    hypothesis: Annotated[Path, typer.Argument(help="'id word word' lines in UTF-8, as `transcribe` prints them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    encoding: Annotated[str, typer.Option(help="The text encoding of the reference.")] = "utf-8",
) -> None:
    """Print word and character error rates, overall and by speaker."""
    import json

    from xlkaldi.scoring import score_files

    result = score_files(reference, hypothesis, encoding)
    print(json.dumps(result.to_json(), indent=2) if as_json else result)
