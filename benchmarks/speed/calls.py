"""Each feature as a Python user would write it, from files to files. Run as `python -m ...calls NAME PATH...`."""

import sys
from pathlib import Path

import xlkaldi as xk


def _language(corpus: Path) -> "tuple[xk.Corpus, xk.Lexicon]":
    return xk.Corpus.read(corpus), xk.Lexicon.read(corpus / "lexicon.txt")


def train(corpus: Path, dev: Path, lm: Path, out: Path) -> None:
    xk.train(*_language(corpus), dev=xk.Corpus.read(dev), lm=xk.LanguageModel.read(lm), features="mfcc").save(out)


def port(corpus: Path, dev: Path, lm: Path, out: Path, features: str | None = "mfcc") -> None:
    xk.port(*_language(corpus), dev=xk.Corpus.read(dev), lm=xk.LanguageModel.read(lm), features=features).save(out)


def port_encoder(corpus: Path, dev: Path, lm: Path, out: Path) -> None:
    port(corpus, dev, lm, out, features=None)


def source_build(out: Path, *corpora: Path) -> None:
    xk.build_source(map(_language, corpora), out, features="mfcc")


def adapt(model: Path, corpus: Path, dev: Path, out: Path) -> None:
    xk.adapt_recognizer(xk.Recognizer.load(model), xk.Corpus.read(corpus), dev=xk.Corpus.read(dev)).save(out)


def map_phones(corpus: Path, out: Path) -> None:
    from xlkaldi.transfer.phone_map import format_table

    out.write_text(format_table(xk.map_phones(*_language(corpus), features="mfcc")), "utf-8")


def pron(corpus: Path, dev: Path, out: Path) -> None:
    xk.search_pronunciations(*_language(corpus), dev=xk.Corpus.read(dev), features="mfcc").lexicon.write(out)


def graph(model: Path, lm: Path, lexicon: Path, out: Path) -> None:
    xk.Recognizer.load(model).edited(grammar=xk.LanguageModel.read(lm), lexicon=xk.Lexicon.read(lexicon)).save(out)


def transcribe(model: Path, corpus: Path) -> None:
    for transcript in xk.Recognizer.load(model).transcribe_corpus(xk.Corpus.read(corpus)):
        print(transcript.id, transcript.text)


def align(model: Path, corpus: Path) -> None:
    print(*xk.Recognizer.load(model).align(xk.Corpus.read(corpus)), sep="\n")


def check(corpus: Path) -> None:
    print(xk.check_corpus(corpus, corpus / "lexicon.txt"))


def score(*files: Path) -> None:
    lines = (map(str.split, file.read_text("utf-8").splitlines()) for file in files)
    references, hypotheses = ({key: words for key, *words in each} for each in lines)
    print(xk.score(references, hypotheses).wer)


def lm_train(text: Path, out: Path) -> None:
    from xlkaldi.text import read_sentences

    xk.lm.train(read_sentences(text)).write(out)


def lm_mix(dev: Path, out: Path, *models: Path) -> None:
    from xlkaldi.text import read_sentences

    xk.lm.mix([xk.LanguageModel.read(model) for model in models], tune_on=read_sentences(dev)).write(out)


def g2p_train(lexicon: Path, out: Path) -> None:
    xk.G2P.train(xk.Lexicon.read(lexicon)).save(out)


def g2p_apply(g2p: Path, words: Path) -> None:
    for guesses in xk.G2P.load(g2p).guess(words.read_text("utf-8").splitlines()):
        print(*(guess.transcription for guess in guesses))


def lid_train(out: Path, *corpora: Path) -> None:
    xk.lid.train(map(xk.Corpus.read, corpora)).save(out)


def lid_identify(identifier: Path, corpus: Path) -> None:
    for answer in xk.lid.Identifier.load(identifier).identify_corpus(xk.Corpus.read(corpus)):
        print(answer.language, answer.probability)


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
