"""Two checks that maps work from speech alone. Run as `python -m benchmarks.map_controls`.

`recovery` builds a source from a corpus's other speakers, with its phone names scrambled, and counts the phones that
each map finds again. `numbers` ports with the lexicon's phones renamed to numbers.
"""

import random
import tempfile
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.protocol import Target, other_speakers
from xlkaldi.lexicon import Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.running import run
from xlkaldi.scoring import paired_interval

OFTEN = 20


def renamed(lexicon: xk.Lexicon, names: Mapping[str, str]) -> xk.Lexicon:
    def rename(entry: Pronunciation) -> Pronunciation:
        return Pronunciation(tuple(Phone(names[phone.symbol], phone.tone) for phone in entry.phones), entry.probability)

    return xk.Lexicon({word: list(map(rename, entries)) for word, entries in lexicon.items()})


def shuffled_symbols(lexicon: xk.Lexicon) -> tuple[list[str], list[str]]:
    symbols = sorted({phone.symbol for phone in lexicon.phones})
    return symbols, random.Random(0).sample(symbols, len(symbols))


def recovery(target: Target, features: str | None, part: str) -> str:
    lexicon, corpus = xk.Lexicon.read(target.lexicon), xk.Corpus.read(target.split("train15"))
    others = other_speakers(xk.Corpus.read(target.split("train")), corpus)
    names, rows = dict(zip(*shuffled_symbols(lexicon), strict=True)), []
    with tempfile.TemporaryDirectory() as folder:
        source = xk.build_source([(others, renamed(lexicon, names))], Path(folder) / "source", features=features)
        for method in ("confusion", "bhattacharyya", "combined"):
            found = xk.map_phones(corpus, lexicon, method=method, source=source)
            often = [phone for phone, count in found.counts.items() if count >= OFTEN]
            wrong = [phone for phone in often if {each.phone for each in found.stand_ins[phone]} != {names[phone]}]
            rows.append([method, f"{len(often) - len(wrong)} of {len(often)}", " ".join(wrong)])
    return table(("map", "phones recovered", "missed"), rows)


def numbers(target: Target, features: str | None, part: str) -> str:
    lexicon, lm = xk.Lexicon.read(target.lexicon), xk.LanguageModel.read(target.folder / "bigram.arpa")
    numbered = renamed(lexicon, {symbol: str(n) for n, symbol in enumerate(shuffled_symbols(lexicon)[1], 1)})
    corpus, dev, judged = (xk.Corpus.read(target.split(name)) for name in ("train5", "dev", part))
    references, rows = target.references(part), []
    for method in ("auto", "sce"):
        ported = (
            xk.port(corpus, each, dev=dev, lm=lm, method=method, features=features) for each in (lexicon, numbered)
        )
        ipa, other = ({said.id: said.text.split() for said in each.transcribe_corpus(judged)} for each in ported)
        errors = (f"{xk.score(references, heard).wer:.1f}" for heard in (ipa, other))
        rows.append([method, *errors, "{:+.1f} to {:+.1f}".format(*paired_interval(references, other, ipa))])
    return table(("method", "IPA", "numbers", "numbers − IPA"), rows)


def main() -> None:
    controls = {"recovery": recovery, "numbers": numbers}
    parser = ArgumentParser(prog="python -m benchmarks.map_controls", description=__doc__)
    parser.add_argument("control", choices=list(controls))
    parser.add_argument("target", type=Path, help="a corpus in the table form, with splits")
    parser.add_argument("--features")
    parser.add_argument("--part", choices=("dev", "test"), default="dev", help="the speech that `numbers` scores")
    chosen = parser.parse_args()
    print(controls[chosen.control](Target(chosen.target), chosen.features, chosen.part))


if __name__ == "__main__":
    run(main)
