"""How the training lexicon wrote its phones, so that guesses are written alike."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from xlkaldi.g2p.alignment import Entry, Sound
from xlkaldi.g2p.letters import letters_of, with_their_marks
from xlkaldi.lexicon import Lexicon
from xlkaldi.lexicon import lexicon as reading
from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.columns import most
from xlkaldi.lexicon.entries import reported
from xlkaldi.phonology import Phone
from xlkaldi.phonology.phone import parse_tokens, spans_phones, split_unspaced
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
    """Entries that are themselves guesses count only if there are no others."""
    pairs = [(word, entry) for word in lexicon for entry in lexicon[word]]
    pairs = [(word, entry) for word, entry in pairs if not entry.guessed] or pairs
    entries = [(letters_of(word), tuple(map(str, entry.phones))) for word, entry in pairs]
    return entries, Notation(parsed={str(phone): (phone.symbol, phone.tone) for phone in lexicon.phones})


def file_entries(path: Path, encoding: str, alphabet_name: str) -> tuple[list[Entry], Notation]:
    """The entries that `Lexicon.read` finds, and those of several words, with their tokens as they stand."""
    alphabet = Alphabet.named(alphabet_name)
    with reported() as omissions:
        readings = reading.read_lexicon(path, encoding, alphabet, omissions)
    unspaced = most(reading.looks_unspaced(reading.respelt_variants(each.entry, alphabet)[0]) for each in readings)
    spaced = alphabet.needs_spaces or not unspaced
    as_typed = _typed_forms(path, encoding)
    entries = set()
    for each in [each for each in readings if not each.entry.guessed] or readings:
        letters, line = letters_of(each.word), each.entry
        variants = (
            [line.transcription.split()] if alphabet_name == "opaque" else reading.variants_on_line(line.transcription)
        )
        for tokens in variants:
            if spaced and alphabet_name == "ipa" and len(tokens) == 1 and spans_phones(tokens[0]):
                tokens = split_unspaced(tokens[0])
            tokens = [as_typed.get(token, token) for token in tokens]
            entries.add((letters, tuple(tokens if spaced else with_their_marks(" ".join(tokens)))))
    return sorted(entries), Notation(alphabet_name, spaced)


def _typed_forms(path: Path, encoding: str) -> dict[str, str]:
    """Reading composes accents and straightens apostrophes. This undoes it, by each token's commonest form."""
    counts = Counter(token for line in read_lines(path, encoding) for token in line.split()[1:])
    return {clean(token): token for token, _ in reversed(counts.most_common())}
