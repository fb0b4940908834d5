"""Splits Indonesian speech, and makes a lexicon that owes nothing to its test set."""

from pathlib import Path

from local.command import run
from local.splits import hold_out
from local.table_form import Row, write_corpus
from xlkaldi import lm
from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.spelling.espeak import espeak_lexicon
from xlkaldi.text import read_sentences

HELD_OUT_SHARES = {"test": 0.3, "dev": 0.15}


def main(speech: Path, text: Path, out: Path, words: int = 10_000, seed: int = 0) -> None:
    """Write SPEECH in the table form, with the words of train and dev, and the likeliest in TEXT/train/*.txt."""
    given = Lexicon.read(speech / "lexicon.txt")
    corpus = Corpus.read(speech, language="id").normalized(given).readable()
    rows = [
        Row(each.id, each.speaker, each.audio.path.resolve(), each.audio.seconds, " ".join(each.words))
        for each in corpus
        if each.words
    ]
    splits = split_by_speaker(rows, seed)
    if not all(splits.values()):
        raise InputError(speech, "there are too few speakers to hold some out", "Give speech of 30 speakers or more")
    train, dev, test = ([tuple(row.text.split()) for row in splits[name]] for name in ("train", "dev", "test"))
    texts = [list(read_sentences(path, normalize=False)) for path in sorted(text.glob("train/*.txt"))]
    ranked = [word for word in lm.select_vocabulary([train, *texts], dev).words if word.replace("-", "").isalpha()]
    spoken = {word for sentence in train + dev for word in sentence}
    lexicon = espeak_lexicon({*ranked[:words], *spoken}, "id")
    own = {word: [" ".join(map(str, each.phones)) for each in given[word]] for word in spoken if word in given}
    agreed = sum(word in lexicon and lexicon[word][0] in own[word] for word in own)
    lexicon |= own
    write_corpus(out, rows, lexicon, splits)

    for name, members in splits.items():
        minutes, speakers = sum(row.seconds for row in members) / 60, len({row.speaker for row in members})
        print(f"{name:<5} {minutes:.1f} minutes, {len(members)} utterances, {speakers} speakers")
    missed = [word not in lexicon for sentence in test for word in sentence]
    print(f"The lexicon has {len(lexicon)} words, and lacks {sum(missed)} of test's {len(missed)}")
    print(f"eSpeak NG agrees with the corpus's lexicon on {agreed} of {len(own)} words")


def split_by_speaker(rows: list[Row], seed: int) -> dict[str, list[Row]]:
    """`train`, `dev` and `test`, which share no speaker and no sentence."""
    minutes, splits = sum(row.seconds for row in rows) / 60, {}
    for name, share in HELD_OUT_SHARES.items():
        splits[name], rows = hold_out(rows, share * minutes, seed, lambda row: [row.text, row.speaker])
    return {"train": rows, **splits}


if __name__ == "__main__":
    run(main)
