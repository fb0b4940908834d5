"""Prepares one language of a Common Voice release."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from local.command import run
from local.recordings import seconds_of
from local.splits import training_splits
from local.table_form import Row, report, write_corpus
from local.words import spoken_words
from xlkaldi.corpus.common_voice import read_common_voice
from xlkaldi.corpus.reading import Reading
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError
from xlkaldi.spelling.espeak import espeak_lexicon
from xlkaldi.text import Normalizer

TABLES = ("train", "dev", "test", "validated")


@dataclass(frozen=True)
class Clip:
    """A line of a release's table. `text` is empty if the sentence does not show what was said."""

    speaker: str
    file: str
    text: str


def read_clips(table: Path, words_of: Callable[[str], Sequence[str]]) -> list[Clip]:
    clips = read_common_voice(table, Reading())
    return [Clip(each.speaker, each.audio.path.name, " ".join(words_of(" ".join(each.words or ())))) for each in clips]


def prepare(
    release: Path,
    corpus: Path,
    voice: Annotated[str, typer.Option(help="eSpeak NG's voice; by default, the name of RELEASE.")] = "",
    lexicon: Annotated[Path | None, typer.Option(help="A lexicon to use in place of eSpeak NG.")] = None,
    train_minutes: float = 300,
    dev_minutes: float = 15,
    test_minutes: float = 30,
    seed: int = 0,
) -> None:
    """Write RELEASE, the language's folder that holds clips/, to the folder CORPUS."""
    release = release.resolve()
    if not (release / "clips").is_dir():
        raise InputError(release, "there is no clips folder here", "Give one language's folder of a release")
    given = Lexicon.read(lexicon) if lexicon else None
    normalizer = Normalizer(given or ())
    words_of = (lambda sentence: normalizer.words(sentence.split())) if given else spoken_words
    train, dev, test, validated = (read_clips(release / f"{name}.tsv", words_of) for name in TABLES)
    # train.tsv has one reading of each sentence; a small language needs the other validated ones too.
    speakers, sentences = {clip.speaker for clip in dev + test}, {clip.text for clip in dev + test}
    train = [clip for clip in train + validated if clip.speaker not in speakers and clip.text not in sentences]

    parts = {
        "train": _sample(train, release, train_minutes, seed),
        "dev": _sample(dev, release, dev_minutes, seed),
        "test": _sample(test, release, test_minutes, seed),
    }
    tried = [row for part in parts.values() for row in part]
    words = {word for row in tried for word in row.text.split()}
    if given:
        known = {word: [" ".join(map(str, entry.phones)) for entry in given[word]] for word in words & given.keys()}
    else:
        known = espeak_lexicon(words, voice or release.name.lower())
    for name, part in parts.items():
        parts[name] = [row for row in part if row.seconds and row.text and set(row.text.split()) <= known.keys()]
        if not parts[name]:
            raise InputError(
                release / f"{name}.tsv",
                "no clip has both readable audio and a pronunciation for every word",
                "Check that the release is unpacked whole, and give a --voice or --lexicon for its language",
            )
    rows = [row for part in parts.values() for row in part]
    splits = {**parts, **training_splits(parts["train"], seed)}
    write_corpus(corpus, rows, known, splits)
    report(corpus, rows, len(tried))


def _sample(clips: list[Clip], release: Path, minutes: float, seed: int) -> list[Row]:
    """Clips in a seeded order until they fill `minutes`, so that a large release is never opened whole."""
    distinct = sorted({clip.file: clip for clip in clips}.values(), key=lambda clip: clip.file)
    rows = []
    room = 60 * minutes
    for clip in random.Random(seed).sample(distinct, len(distinct)):
        if room <= 0:
            break
        audio = release / "clips" / clip.file
        rows.append(Row(f"{clip.speaker}-{audio.stem}", clip.speaker, audio, seconds_of(audio), clip.text))
        room -= rows[-1].seconds
    return rows


if __name__ == "__main__":
    run(prepare)
