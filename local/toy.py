"""Invents a language and synthesises a corpus of it."""

from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer

from local.command import run
from local.synthesiser import CONSONANTS, PAUSE, VOWELS, Voice, synthesise
from local.table_form import Row, claim_folder, write_corpus
from xlkaldi.runtime.files import atomic_file

COMMON_VOWELS, COMMON_CONSONANTS = ["a", "i", "u"], ["p", "t", "k", "s", "m", "n"]
VOCABULARY_SIZE = 30
PAUSE_CHANCE = 0.15


def make_language(folder: Path, name: str, *, utterances: int, speakers: int, seed: int, rate: int = 16000) -> Path:
    """Write the corpus `folder / name` in the table form, and return that path.

    The seed fixes the 15 phones, the 30 words and the voices. No sentence repeats. The last fifth of the utterances
    is `test`, the tenth before it `dev`, and the rest `train`. Speakers take turns, so the splits share them.
    """
    corpus = folder / name
    claim_folder(corpus)
    random = np.random.default_rng(seed)
    words = _invent_words(random)
    voices = [Voice.draw(random) for _ in range(speakers)]
    rows = []
    for number, sentence in enumerate(_invent_sentences(list(words), utterances, random)):
        phones = [PAUSE]
        for word in sentence:
            phones += words[word] + ([PAUSE] if random.random() < PAUSE_CHANCE else [])
        samples = synthesise([*phones, PAUSE], voices[number % speakers], rate, random)
        speaker = f"{name}-s{number % speakers:02}"
        audio = Path("audio", f"{speaker}-{number:04}.wav")
        with atomic_file(corpus / audio, durable=False) as partial:
            soundfile.write(partial, samples, rate, "PCM_16", format="WAV")
        rows.append(Row(audio.stem, speaker, audio, len(samples) / rate, " ".join(sentence)))
    dev_start, test_start = utterances * 7 // 10, utterances * 8 // 10
    splits = {"train": rows[:dev_start], "dev": rows[dev_start:test_start], "test": rows[test_start:]}
    write_corpus(corpus, rows, {word: [" ".join(phones)] for word, phones in words.items()}, splits)
    return corpus


def _invent_words(random: np.random.Generator) -> dict[str, list[str]]:
    """Words of one or two syllables, spelt as they sound."""

    def extend(common: list[str], inventory: list[str], extra: int) -> list[str]:
        return common + random.permutation([phone for phone in inventory if phone not in common]).tolist()[:extra]

    vowels = extend(COMMON_VOWELS, list(VOWELS), 2)
    consonants = extend(COMMON_CONSONANTS, list(CONSONANTS), 4)
    words: dict[str, list[str]] = {}
    while len(words) < VOCABULARY_SIZE:
        # Taking the first syllable's phones in turn puts every phone in several words.
        phones = [consonants[len(words) % len(consonants)], vowels[len(words) // 3 % len(vowels)]]
        phones.append(str(random.choice(consonants)))
        if random.random() < 0.7:
            phones.append(str(random.choice(vowels)))
        words.setdefault("".join(phones), phones)
    return words


def _invent_sentences(words: list[str], count: int, random: np.random.Generator) -> list[tuple[str, ...]]:
    sentences: dict[tuple[str, ...], None] = {}
    deck: list[str] = []
    while len(sentences) < count:
        # Dealing from a shuffled deck gives even a small corpus every word.
        if len(deck) < 6:
            deck += random.permutation(words).tolist()
        sentences[tuple(deck.pop(0) for _ in range(random.integers(3, 7)))] = None
    return list(sentences)


def main(
    corpus: Path,
    utterances: Annotated[int, typer.Option(min=10)] = 100,
    speakers: Annotated[int, typer.Option(min=1)] = 4,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write a synthesised language to the folder CORPUS."""
    corpus = corpus.resolve()
    make_language(corpus.parent, corpus.name, utterances=utterances, speakers=speakers, seed=seed)


if __name__ == "__main__":
    run(main)
