from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.formats.destination import Destination
from xlkaldi.formats.names import Format


@pytest.fixture
def write(tmp_path):
    """Write utterances of (speaker, start, end, words) in 30 s of in/day 1/a.wav. A word is (text, start, end)."""
    audio = tmp_path / "in/day 1/a.wav"
    audio.parent.mkdir(parents=True)
    soundfile.write(audio, np.zeros(30 * 8000), 8000)

    def write(form, *utterances, add_to=None, out=tmp_path / "out", name="a.wav"):
        recording = audio.with_name(name)
        recording.write_bytes(audio.read_bytes())
        said, heard = [], []
        for number, (speaker, start, end, words) in enumerate(utterances):
            said.append(Utterance(f"u{number}", speaker or "a", Audio(recording, start, end), None, "table"))
            timed = [dict(zip(("text", "start", "end", "confidence"), word, strict=False)) for word in words]
            heard.append(SimpleNamespace(id=f"u{number}", words=[SimpleNamespace(**word) for word in timed]))
        destination = Destination(Corpus(said, "xx", tmp_path / "in"), Format(form), out, add_to)
        destination.write(heard)
        write.failures = destination.failures
        return out / f"day 1/{recording.stem}{Format(form).suffix}"

    return write
