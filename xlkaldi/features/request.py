"""From the user's feature options to a front end."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from xlkaldi.corpus import Utterance
from xlkaldi.features.cepstra import Cepstra, ImportedCepstra
from xlkaldi.features.encoders.checkpoint import locate
from xlkaldi.features.encoders.encoder import Encoder
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.runtime.errors import InputError, parameter

DEFAULT_FEATURES = "facebook/w2v-bert-2.0"
LID_FEATURES = "openai/whisper-small"  # the default for identifying languages
NARROWBAND_SHARE = 1 / 3
WIDEBAND_RATE = 11025


@dataclass(frozen=True)
class FeatureRequest:
    """`name` is mfcc, plp, a folder or a Hugging Face name, which may end in @REVISION."""

    name: str | Path | None = None
    layer: int | None = None
    pitch: bool = False
    band: str = "auto"

    def resolve(self, utterances: Iterable[Utterance], like: FrontEnd | None = None) -> FrontEnd:
        """What the request leaves open is as in `like`, a source's front end, or else suits `utterances`."""
        if self.band not in ("auto", "wide", "telephone"):
            raise InputError(parameter("band"), f"there is no band called {self.band!r}", "Use auto, wide or telephone")
        if like and like.name == "recipe":
            raise InputError(
                parameter("source"), "this has a Kaldi recipe's own features", "Use it with steps_py/port.py"
            )
        name = str(self.name or (like.name if like else DEFAULT_FEATURES))
        if isinstance(like, ImportedCepstra) and name.lower() == like.name and self._allows(like, utterances):
            return like
        if name.lower() in ("mfcc", "plp"):
            return self._cepstra(name.lower(), utterances, like if isinstance(like, Cepstra) else Cepstra())
        # Only what the user typed can mean a folder in the working directory.
        if not (place := locate(name) if self.name else name):
            fix = (
                f"Give a folder or a Hugging Face name such as "
                f"{DEFAULT_FEATURES}, or use {parameter('features')} mfcc or plp"
            )
            raise InputError(parameter("features"), f"there is no front end called {name!r}, and no such folder", fix)
        if self.pitch or self.band == "telephone":
            option = parameter("pitch") if self.pitch else parameter("band")
            raise InputError(
                option, "this goes with MFCC and PLP only", f"Leave it out, or add {parameter('features')} mfcc"
            )
        if isinstance(like, Encoder) and like.name == place and self.layer in (None, like.layer):
            return like.verified()
        return Encoder.open(place, self.layer)

    def _allows(self, imported: ImportedCepstra, utterances: Iterable[Utterance]) -> bool:
        if self.layer is not None or (self.pitch and not imported.pitch):
            return False
        telephone = imported.sample_rate < WIDEBAND_RATE
        if self.band == "auto":
            return telephone or not is_narrowband(utterances)
        return telephone == (self.band == "telephone")

    def _cepstra(self, name: str, utterances: Iterable[Utterance], like: Cepstra) -> Cepstra:
        if self.layer is not None:
            raise InputError(
                parameter("layer"),
                f"{name} has no layers",
                f"Leave it out, or give an encoder as {parameter('features')}",
            )
        telephone = like.telephone or is_narrowband(utterances) if self.band == "auto" else self.band == "telephone"
        return Cepstra(name, telephone, self.pitch or like.pitch)


def is_narrowband(utterances: Iterable[Utterance]) -> bool:
    """Whether enough of the audio lacks the frequencies above 4 kHz that a model should do without them."""
    recordings = [each.audio for each in utterances]
    narrow = sum(audio.seconds for audio in recordings if audio.sample_rate < WIDEBAND_RATE)
    return narrow > NARROWBAND_SHARE * sum(audio.seconds for audio in recordings)
