"""The `lm` commands."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.options import claiming, command_group
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log

Number = TypeVar("Number", int, float)

Texts = Annotated[list[Path], Argument(metavar="TEXT...", help="Text files, plain or gzipped.")]
Arpa = Annotated[Path, Argument(metavar="ARPA", help="A language model.")]
Out = Annotated[Path, Option(help="The ARPA file to write; gzipped if its name ends in .gz.")]
Language = Annotated[str | None, Option(help="Spell numbers out in this language: a code or an English name.")]
Raw = Annotated[bool, Option("--raw", help="Take each line as a sentence, and its tokens as they are.")]
RawLikeModel = Annotated[
    bool | None,
    Option("--raw/--normalize", help="Take tokens as they are, or not. Default: as the model's words suggest."),
]
Units = Annotated[str, Option(help="words, characters, or phones through --lexicon.")]
LexiconFile = Annotated[Path | None, Option("--lexicon", help="Words with their phones, for --units phones.")]

app = command_group("N-gram language models.")


@app.command()
@claiming("out")
def train(
    texts: Texts,
    out: Out,
    order: Annotated[int, Option(help="The longest n-gram.")] = 3,
    vocab: Annotated[Path | None, Option(help="A word list, lexicon or words.txt. Default: the texts' words.")] = None,
    smoothing: Annotated[str, Option(help="kneser-ney, witten-bell or good-turing.")] = "kneser-ney",
    cutoffs: Annotated[str, Option(help="The least count that keeps an n-gram, by order, such as 1,1,2.")] = "1",
    closed: Annotated[bool, Option("--closed", help="A closed vocabulary: no <unk>.")] = False,
    units: Units = "words",
    lexicon: LexiconFile = None,
    alphabet: options.Alphabet = "ipa",
    language: Language = None,
    raw: Raw = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Make a back-off n-gram model of the texts."""
    from xlkaldi.cli.lm_files import TextReader, check_out, read_vocabulary

    check_out(out, [*texts, vocab, lexicon])
    reader = TextReader(encoding, language, raw, units, lexicon, alphabet)
    vocabulary = read_vocabulary(vocab, encoding) if vocab else None
    model = xk.lm.train(
        chain.from_iterable(reader.read(text, vocabulary) for text in texts),
        order,
        vocabulary,
        smoothing=smoothing,
        cutoffs=_numbers(cutoffs, int, "--cutoffs", "1,1,2"),
        open_vocabulary=not closed,
    )
    _write(model, out)


@app.command()
@claiming("out")
def mix(
    arpas: Annotated[list[Path], Argument(metavar="ARPA...", help="Language models.")],
    out: Out,
    dev: Annotated[Path | None, Option(help="Text to tune the weights on, which no model was trained on.")] = None,
    weights: Annotated[str | None, Option(help="A weight for each model, such as 0.7,0.3.")] = None,
    units: Units = "words",
    lexicon: LexiconFile = None,
    alphabet: options.Alphabet = "ipa",
    language: Language = None,
    raw: RawLikeModel = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Interpolate models into one, and print their weights."""
    from xlkaldi.cli.lm_files import TextReader, check_out, read_model
    from xlkaldi.lm.mixing import checked_weights

    if (dev is None) == (weights is None):
        raise InputError("--dev and --weights", "exactly one of these must set the weights", "Give one")
    check_out(out, [*arpas, dev, lexicon])
    reader = TextReader(encoding, language, raw, units, lexicon, alphabet)
    if weights is not None:
        chosen = tuple(checked_weights(_numbers(weights, float, "--weights", "0.7,0.3"), len(arpas)))
    models = [read_model(arpa) for arpa in arpas]
    if dev is not None:
        chosen = xk.lm.mixture_weights(models, reader.read_for(models, dev))
    _write(xk.lm.mix(models, weights=chosen), out)
    _print_weights(chosen, arpas)


@app.command()
def perplexity(
    arpa: Arpa,
    texts: Texts,
    unk: Annotated[bool, Option("--unk", help="Score unknown words as <unk>, instead of skipping them.")] = False,
    units: Units = "words",
    lexicon: LexiconFile = None,
    alphabet: options.Alphabet = "ipa",
    language: Language = None,
    raw: RawLikeModel = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print each text's perplexity, as SRILM does."""
    from xlkaldi.cli.lm_files import TextReader, read_model

    reader, model = TextReader(encoding, language, raw, units, lexicon, alphabet), read_model(arpa)
    for text in texts:
        print(f"file {text}: {xk.lm.perplexity(model, reader.read_for([model], text), score_unknown=unk)}")


@app.command()
@claiming("out")
def select_vocab(
    texts: Texts,
    dev: Annotated[Path, Option(help="Text like what will be said, to weigh the others by.")],
    out: Annotated[Path | None, Option(help="The word list to write, likeliest first.")] = None,
    size: Annotated[int | None, Option(help="How many words. Default: all.")] = None,
    language: Language = None,
    raw: Raw = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Choose the words that best cover the dev text. Print the texts' weights, and the OOV rate by size."""
    from xlkaldi.cli.lm_files import TextReader, check_out, write_vocabulary

    if out:
        check_out(out, [*texts, dev])
    reader = TextReader(encoding, language, raw)
    chosen = xk.lm.select_vocabulary(map(reader.read, texts), reader.read(dev), size)
    if out:
        write_vocabulary(chosen.words, out)
    _print_weights(chosen.weights, texts)
    total = len(chosen.oov_curve) - 1
    round_sizes = (step * 10**power for power in range(2, len(str(total))) for step in (1, 2, 5))
    print("\nwords\tOOV")
    for count in sorted({len(chosen.words), total, *(count for count in round_sizes if count < total)}):
        print(f"{count}\t{chosen.oov_curve[count]:.2%}")


@app.command()
@claiming("out")
def prune(
    arpa: Arpa,
    out: Out,
    threshold: Annotated[float | None, Option(help="The least rise in perplexity that keeps an n-gram: 1e-7.")] = None,
    size: Annotated[int | None, Option(help="The most n-grams to keep, of all orders together.")] = None,
) -> None:
    """Drop the n-grams that matter least, by relative entropy."""
    from xlkaldi.cli.lm_files import check_out, read_model
    from xlkaldi.lm.pruning import check_limits

    check_limits(threshold, size)
    check_out(out, [arpa])
    _write(xk.lm.prune(read_model(arpa), threshold=threshold, size=size), out)


def _numbers(option: str, kind: Callable[[str], Number], name: str, example: str) -> list[Number]:
    try:
        return [kind(field) for field in option.replace(",", " ").split()]
    except ValueError:
        raise InputError(name, f"{option!r} cannot be read", f"Give numbers with commas, such as {example}") from None


def _write(model: "xk.LanguageModel", out: Path) -> None:
    model.write(out)
    log.info(f"{out}: " + ", ".join(f"{len(table)} {order}-grams" for order, table in enumerate(model.tables, 1)))


def _print_weights(weights: tuple[float, ...], paths: list[Path]) -> None:
    for weight, path in zip(weights, paths, strict=True):
        print(f"{weight:.6f}\t{path}")
