"""Speech whose true boundaries are known: eSpeak NG says invented words and reports when each phone starts."""

import ctypes
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from xlkaldi.runtime.errors import SetupError

RATE = 16000
LANGUAGE = "id"  # its spelling is regular
# Each part has its own voices and sentences. None has an echo, which would blur the truth.
PARTS = {
    "train": (5, ("m1", "m3", "m4", "m6", "f1", "Andy", "Annie", "Andrea")),
    "dev": (2, ("m5", "Denis", "belinda")),
    "test": (5, ("m7", "m8", "Gene", "Michael", "steph")),
}
VOCABULARY = 600
NOISE_DB = 30
LONGEST_CLOSURE = 0.12  # seconds; a longer silence is a pause
_WORD, _PHONE = 1, 7
_SYNCHRONOUS, _IPA_EVENTS, _SPEED, _UTF8 = 2, 3, 1, 1

Timed = tuple[str, float, float]
Truth = dict[str, dict[str, list[Timed]]]  # by utterance, its "words" and "phones"


class _Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("kind", "message", "position", "length", "milliseconds", "sample")),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


class Speaker:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libespeak-ng.so.1")
        except OSError as error:
            raise SetupError(f"{error}. Install eSpeak NG, or set LD_LIBRARY_PATH and ESPEAK_DATA_PATH.") from None
        self._rate = self._library.espeak_Initialize(_SYNCHRONOUS, 0, None, _IPA_EVENTS)
        arguments = ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
        self._callback = ctypes.CFUNCTYPE(ctypes.c_int, *arguments)(self._collect)
        self._library.espeak_SetSynthCallback(self._callback)
        self._blocks, self._events = list[np.ndarray](), list[tuple[int, int, str]]()

    def _collect(self, samples: Any, count: int, events: Any) -> int:
        if count > 0:
            self._blocks.append(np.ctypeslib.as_array(samples, (count,)) / 32768)
        for event in events:
            if not event.kind:
                break
            name = event.name.decode() if event.kind == _PHONE else ""
            self._events.append((event.kind, event.sample, name))
        return 0

    def say(self, text: str, voice: str, speed: int) -> tuple[np.ndarray, list[list[Timed]]]:
        """The samples, and each word's phones."""
        self._blocks, self._events, data = [], [], text.encode()
        if self._library.espeak_SetVoiceByName(f"{LANGUAGE}+{voice}".encode()):
            raise SetupError(f"eSpeak NG has no voice {LANGUAGE}+{voice}.")
        self._library.espeak_SetParameter(_SPEED, speed, 0)
        self._library.espeak_Synth(data, ctypes.c_size_t(len(data) + 1), 0, 1, 0, _UTF8, None, None)
        samples = np.concatenate(self._blocks)
        words, sound_end = list[list[Timed]](), -np.inf
        for number, (kind, first, name) in enumerate(self._events):
            # A word's event may fall inside the consonant that links to it, so only a phone's event ends a phone.
            last = next((sample for other, sample, _ in self._events[number + 1 :] if other == _PHONE), len(samples))
            if kind == _WORD:
                words.append([])
            elif name and len(sounding := np.flatnonzero(samples[first:last])):
                # eSpeak marks a stop at its burst. As phoneticians do, we count the closure to the stop.
                start = first / self._rate
                start = sound_end if start - sound_end < LONGEST_CLOSURE else start
                sound_end = (first + int(sounding[-1]) + 1) / self._rate
                words[-1].append((name, start, sound_end))
        return soxr.resample(samples, self._rate, RATE), [word for word in words if word]


def write_corpora(folder: Path) -> None:
    """For each part, a folder of speakers' `.wav` and `.lab` files, a table of them, and the truth; one lexicon."""
    random, speaker, lexicon = np.random.default_rng(0), Speaker(), defaultdict[str, set[str]](set)
    vocabulary = sorted({_invented_word(random) for _ in range(VOCABULARY)}, key=lambda word: (len(word), word))
    chances = 1 / (np.arange(len(vocabulary)) + 20)
    for part, (minutes, voices) in PARTS.items():
        truth, rows, seconds = Truth(), ["id\tspeaker\taudio\ttext\n"], 0.0
        while seconds < 60 * minutes:
            words = random.choice(vocabulary, random.integers(6, 15), p=chances / chances.sum()).tolist()
            text = " ".join(word + "," * (random.random() < 0.1) for word in words)
            voice = voices[len(truth) % len(voices)]
            samples, said = speaker.say(text, voice, int(random.integers(140, 190)))
            if len(said) != len(words):
                continue
            before, after = (RATE * random.uniform(0.2, 0.6, 2)).astype(int).tolist()
            noise = random.normal(0, samples.std() * 10 ** (-NOISE_DB / 20), before + len(samples) + after)
            name = f"{voice}-{len(truth):04}"
            (path := folder / part / voice / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, 0.7 * (np.pad(samples, (before, after)) + noise), RATE)
            path.with_suffix(".lab").write_text(" ".join(words))
            rows.append(f"{name}\t{voice}\t{path.relative_to(folder)}\t{' '.join(words)}\n")
            said = [
                [(phone, start + before / RATE, end + before / RATE) for phone, start, end in each] for each in said
            ]
            truth[name] = {
                "words": [(word, each[0][1], each[-1][2]) for word, each in zip(words, said, strict=True)],
                "phones": [phone for each in said for phone in each],
            }
            for word, each in zip(words, said, strict=True):
                lexicon[word].add(" ".join(phone for phone, _, _ in each))
            seconds += len(noise) / RATE
        (folder / f"{part}.tsv").write_text("".join(rows))
        (folder / f"{part}.json").write_text(json.dumps(truth))
    entries = [f"{word}\t{phones}\n" for word in sorted(lexicon) for phones in sorted(lexicon[word])]
    (folder / "lexicon.txt").write_text("".join(entries), "utf-8")


def _invented_word(random: np.random.Generator) -> str:
    syllables = [random.choice([*"ptkbdgmnslrwfcj"]) + random.choice([*"aaiuo"]) for _ in range(random.integers(1, 4))]
    first = random.choice(["", "", "", "", "a", "i"])
    return first + "".join(syllables) + random.choice(["", "", "", "n", "s", "t", "m", "l"])
