"""Prepares the Mboshi-French parallel corpus (Godard et al. 2018), with a lexicon by rule from its spelling."""

import re
import unicodedata
from pathlib import Path

from local.command import run
from local.recordings import seconds_of
from local.splits import hold_out, training_splits
from local.table_form import Row, report, write_corpus
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean, read_lines

DEV_MINUTES = 12
HIGH_TONE = "\u0301"

# Longer spellings come first, since the first that matches is taken.
PHONES = {
    **{"bh": "β", "gh": "ɣ", "ng": "ŋ ɡ", "ny": "ɲ", "bv": "bv", "dz": "dz", "pf": "pf", "ts": "ts"},
    **{"ε": "ɛ", "ω": "ɔ", "y": "j", "g": "ɡ"},
    # A lone v or z stands for the affricate, as in mv.
    **{"v": "bv", "z": "dz"},
    **{letter: letter for letter in "aeioubdfklmnprstw"},
}
SPELLING = re.compile(f"({'|'.join(PHONES)})({HIGH_TONE}?)")


def pronounce(word: str, *, tones: bool = False) -> str:
    """The phones of a word, with its high tones if asked. Letters that stand for no sound are skipped."""
    spellings = SPELLING.findall(unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", " ".join(PHONES[letters] + (tone * tones) for letters, tone in spellings))


def prepare(published: Path, corpus: Path, tones: bool = False, seed: int = 0) -> None:
    """Write the repository PUBLISHED to the folder CORPUS. Its dev set becomes `test`; `dev` comes from its train."""
    folder = published.resolve()
    if (folder / "full_corpus_newsplit").is_dir():
        folder /= "full_corpus_newsplit"
    (rest, train_listed), (test, test_listed) = _read_part(folder / "train"), _read_part(folder / "dev")
    dev, train = hold_out(rest, min(DEV_MINUTES, sum(row.seconds for row in rest) / 600), seed)
    rows = rest + test
    lexicon = {word: [pronounce(word, tones=tones)] for row in rows for word in row.text.split()}
    write_corpus(corpus, rows, lexicon, {**training_splits(train, seed), "dev": dev, "test": test})
    report(corpus, rows, train_listed + test_listed)


def _read_part(folder: Path) -> tuple[list[Row], int]:
    """The usable utterances in a folder, and how many it lists."""
    transcripts = sorted(folder.glob("*.mb.cleaned"))
    rows = []
    for transcript in transcripts:
        name = transcript.name.removesuffix(".mb.cleaned")
        words = clean(" ".join(read_lines(transcript))).split()
        audio = folder / f"{name}.wav"
        if words and all(map(pronounce, words)) and (seconds := seconds_of(audio)):
            rows.append(Row(name, name.partition("_")[0], audio, seconds, " ".join(words)))
    if not rows:
        raise InputError(
            folder, "there are no .wav files with .mb.cleaned transcripts", "Give a clone of the corpus's repository"
        )
    return rows, len(transcripts)


if __name__ == "__main__":
    run(prepare)
