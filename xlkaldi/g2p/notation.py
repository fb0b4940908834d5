"""How the training lexicon wrote its phones, so that guesses are written alike."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from xlkaldi.g2p.alignment import Entry, Sound
from xlkaldi.g2p.letters import letters_of, with_their_marks
from xlkaldi.lexicon import Lexicon, reading
from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.entries import read_entries
from xlkaldi.phonology import Phone
from xlkaldi.phonology.transcription import parse_tokens, spans_phones, split_unspaced
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean, read_lines


@dataclass(frozen=True)
class Notation:
    """The models learn and guess tokens: a `Lexicon`'s phones, or whatever a file has between its spaces."""

    alphabet: str = "ipa"
    spaced: bool = True
    parsed: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a `Lexicon`'s symbols and tones, by token

    def text(self, tokens: Sound) -> str:
        return " ".join(tokens) if self.spaced else " ".join("".join(tokens).split())

    def phones(self, tokens: Sound) -> tuple[Phone, ...]:
        """What `tokens` say; nothing if they are only marks, or mean nothing in the alphabet."""
        if self.parsed:
            return tuple(Phone(*self.parsed[token]) for token in tokens)
        names = [Alphabet.named(self.alphabet).convert(token) or "" for token in clean(self.text(tokens)).split()]
        return parse_tokens(names if self.spaced else [piece for name in names for piece in split_unspaced(name)])


def lexicon_entries(lexicon: Lexicon) -> tuple[list[Entry], Notation]:
    entries = [(letters_of(word), tuple(map(str, entry.phones))) for word in lexicon for entry in lexicon[word]]
    return entries, Notation(parsed={str(phone): (phone.symbol, phone.tone) for phone in lexicon.phones})


def file_entries(path: Path, encoding: str, alphabet_name: str) -> tuple[list[Entry], Notation]:
    """The entries that `Lexicon.read` finds, and those of several words, with their tokens as they stand."""
    alphabet = Alphabet.named(alphabet_name)
    lines = [
        line
        for line in read_entries(path, encoding)
        if not reading._SPECIAL_WORD.fullmatch(line.word) and not reading._is_silent(line, alphabet)
    ]
    # Unless they are phrases, the lexicon's own reader says best what is wrong with entries.
    if not any(" " in line.word and " " in line.transcription for line in lines):
        Lexicon.read(path, encoding, alphabet_name)
    votes = sum(reading._looks_unspaced(reading._respelt_variants(line, alphabet)[0]) for line in lines)
    notation = Notation(alphabet_name, spaced=alphabet.needs_spaces or 2 * votes <= len(lines))
    as_typed = _typed_forms(path, encoding)
    entries = []
    for line in lines:
        if not (word := reading._VARIANT_NUMBER.sub("", line.word)):
            raise InputError(line.place, "the entry has no word", "Add the word, or delete the line")
        for tokens in (
            [line.transcription.split()] if alphabet_name == "opaque" else reading._variants(line.transcription)
        ):
            if notation.spaced and alphabet_name == "ipa" and len(tokens) == 1 and spans_phones(tokens[0]):
                tokens = split_unspaced(tokens[0])
            tokens = [as_typed.get(token, token) for token in tokens]
            if not tokens:
                raise InputError(line.place, f"{word!r} has no phones", "Write them after the word, or delete the line")
            entries.append((letters_of(word), tuple(tokens if notation.spaced else with_their_marks(" ".join(tokens)))))
    return sorted(set(entries)), notation


def _typed_forms(path: Path, encoding: str) -> dict[str, str]:
    """Reading composes accents and straightens apostrophes. This undoes it, by each token's commonest form."""
    counts = Counter(token for line in read_lines(path, encoding) for token in line.split()[1:])
    return {clean(token): token for token, _ in reversed(counts.most_common())}
