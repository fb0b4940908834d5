"""The `graph` command."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.groups import claiming
from xlkaldi.runtime.errors import InputError


@claiming("out", "write_lang")
def graph(
    model: options.Model,
    out: Annotated[Path | None, Option(help="The folder for the changed model. It may be MODEL itself.")] = None,
    lm: Annotated[Path | None, Option(help="An ARPA language model, in place of the model's.")] = None,
    phrases: Annotated[Path | None, Option(help="Recognise only these words or phrases, one a line.")] = None,
    lexicon: Annotated[Path | None, Option(help="A lexicon, in place of the model's.")] = None,
    lang: Annotated[Path | None, Option(help="Take the lexicon, and G.fst if any, from a Kaldi lang folder.")] = None,
    add: Annotated[Path | None, Option(help="A lexicon of words or pronunciations to add.")] = None,
    add_word: Annotated[list[str] | None, Option(metavar="WORD", help="Add a word that the lexicon has.")] = None,
    boost: Annotated[list[str] | None, Option(metavar="WORD=FACTOR", help="Make a word more or less likely.")] = None,
    slot: Annotated[list[str] | None, Option(metavar="WORD=FILE", help="WORD stands for any line of FILE.")] = None,
    write_lang: Annotated[Path | None, Option(help="A new Kaldi lang folder to write.")] = None,
    alphabet: options.Alphabet = "ipa",
    encoder: options.EncoderFolder = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Change a model's language model or words, with no retraining."""
    from xlkaldi.decoding.grammar import merged
    from xlkaldi.decoding.recognizer import MODEL_FOLDER
    from xlkaldi.recipe.lang_folder import check_is_new
    from xlkaldi.text import clean, read_lines

    changed = any((lm, phrases, lexicon, lang, add, add_word, boost, slot))
    if not out and not write_lang:
        raise InputError("--out", "there is nowhere to write", "Give --out, or --write-lang")
    if lm and phrases:
        raise InputError("--phrases", "this and --lm both replace the language model", "Give one, or use --slot")
    if out:
        MODEL_FOLDER.check_writable(out)
    if write_lang:
        check_is_new(write_lang)
    factors = {clean(word): _factor(word, value) for word, value in _pairs("--boost", boost, "FACTOR")}
    slots = {clean(word): read_lines(Path(file), encoding) for word, file in _pairs("--slot", slot, "FILE")}
    recognizer = xk.Recognizer.load(model, encoder)
    if changed:
        grammar: Any = None
        words = recognizer.lexicon
        if lang:
            words, grammar = xk.read_lexicon_and_grammar(lang)
        if lexicon:
            words = xk.Lexicon.read(lexicon, encoding, alphabet)
        added = xk.Lexicon.read(add, encoding, alphabet) if add else xk.Lexicon({})
        words = merged(words, added)
        if lm:
            grammar = read_lm(lm, encoding, words, slots)
        if phrases:
            grammar = read_lines(phrases, encoding)
        new = [*added, *map(clean, add_word or ())]
        recognizer = recognizer.edited(grammar=grammar, lexicon=words, slots=slots, add=new, boost=factors)
    if out:
        recognizer.save(out)
    if write_lang:
        xk.write_lang(recognizer, write_lang)
    print(recognizer.summary)
    known = recognizer.lexicon.keys() & recognizer.graph.words
    print(f"The graph has {len(known)} of the lexicon's {len(recognizer.lexicon)} words")


def read_lm(path: Path, encoding: str, lexicon: "xk.Lexicon", slots: Iterable[str]) -> "xk.LanguageModel":
    from xlkaldi.porting.checks import spelt_as

    return spelt_as(xk.LanguageModel.read(path, encoding), xk.Lexicon({**dict.fromkeys(slots, ()), **lexicon}))


def _pairs(option: str, values: list[str] | None, kind: str) -> Iterator[tuple[str, str]]:
    for text in values or ():
        # A word may have = in it, and so may a path, but a number may not.
        word, _, value = text.rpartition("=") if kind == "FACTOR" else text.partition("=")
        if not word or not value:
            raise InputError(option, f"{text!r} is not of the form WORD={kind}", "Write it so")
        yield word, value


def _factor(word: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError("--boost", f"{text!r} is not a number", f"Write it as in {word}=10") from None
