"""The `g2p` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.options import claiming, command_group
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of

app = command_group("Guess pronunciations from spelling.")


@app.command()
@claiming("out")
def train(
    lexicon: Annotated[Path, Argument(metavar="LEXICON", help="Words with their phones.")],
    out: Annotated[Path, Option(help="The folder to write.")],
    method: Annotated[str, Option(help="best, quick, joint-sequence or trees.")] = "best",
    seed: options.Seed = 0,
    alphabet: options.Alphabet = "ipa",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Learn from a lexicon how spelling is pronounced."""
    from xlkaldi.g2p.converter import FORMAT

    FORMAT.check_writable(out)
    xk.G2P.train_on_file(lexicon, method, seed, encoding, alphabet).save(out)


@app.command()
def apply(
    model: Annotated[Path, Argument(metavar="G2P", help="A folder made by `g2p train`.")],
    words: Annotated[Path, Argument(metavar="WORDS", help="A word on each line. Anything after a tab is ignored.")],
    nbest: Annotated[int | None, Option(help="Print up to this many guesses a word, with a column of scores.")] = None,
    flags: Annotated[bool, Option("--flags", help="Add a column of the letters that the lexicon lacked.")] = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print "word<TAB>phones", with the phones written as the lexicon wrote them."""
    converter, headwords = xk.G2P.load(model), _read_words(words, encoding)
    guesses = converter.guess(headwords, 1 if nbest is None else nbest)
    flagged = {}
    for word, best in zip(headwords, guesses, strict=True):
        unseen = " ".join(map(_visible, best[0].unseen_letters))
        if unseen:
            flagged[word] = f"{word} ({unseen})"
        for guess in best:
            score = [f"{guess.score:.4g}"] if nbest else []
            print(word, guess.transcription, *score, *([unseen] if flags else []), sep="\t")
    if flagged:
        notice = "%s: check the words with letters that the lexicon lacks, %d in all: %s"
        log.warning(notice, words, len(flagged), some_of(list(flagged.values())))


def _read_words(path: Path, encoding: str) -> list[str]:
    from xlkaldi.g2p.letter_alignment import LONGEST_ENTRY
    from xlkaldi.lexicon.word_lists import read_headwords
    from xlkaldi.text import clean, read_lines

    words = read_headwords(path, encoding)
    if long := next((word for word in words if len(word) > LONGEST_ENTRY), None):
        number = next((n for n, line in enumerate(read_lines(path, encoding), 1) if long in clean(line)), 1)
        raise InputError(f"{path}:{number}", f"this has over {LONGEST_ENTRY} letters", "Give one word a line")
    if not words:
        raise InputError(path, "there are no words in this file", "Give a list with a word on each line")
    return words


def _visible(letter: str) -> str:
    return letter if letter.isprintable() and not letter.isspace() else f"U+{ord(letter):04X}"
