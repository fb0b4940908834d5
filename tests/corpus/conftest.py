from types import SimpleNamespace
from xml.sax.saxutils import escape

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio, Corpus, Utterance
from xlkaldi.corpus.batch import Destination
from xlkaldi.corpus.formats import Format


@pytest.fixture
def sound():
    """Writes a ramp that rises by 0.01 a second, so that a sample tells its time."""

    def write(path, seconds=10, channels=1):
        path.parent.mkdir(parents=True, exist_ok=True)
        ramp = np.arange(8000 * seconds) / 8000 / 100
        soundfile.write(path, np.c_[tuple(ramp + channel / 2 for channel in range(channels))], 8000)
        return path

    return write


@pytest.fixture
def eaf():
    """Writes tiers of (start, end, text) in seconds. `extra` is further XML."""

    def write(path, tiers, media='MEDIA_URL="file:///C:/Users/x/gone.wav"', extra="", slots=""):
        times, body = set(), ""
        for name, annotations in tiers.items():
            body += f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="default">\n'
            for n, (start, end, text) in enumerate(annotations):
                times |= {start, end}
                span = f'ANNOTATION_ID="{name}{n}" TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}"'
                value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
                body += f"<ANNOTATION><ALIGNABLE_ANNOTATION {span}>{value}</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            body += "</TIER>\n"
        slots += "".join(f'<TIME_SLOT TIME_SLOT_ID="t{t}" TIME_VALUE="{round(1000 * t)}"/>' for t in sorted(times))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT>\n<HEADER TIME_UNITS="milliseconds">'
            f'<MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" {media}/></HEADER>\n'
            f"<TIME_ORDER>{slots}</TIME_ORDER>\n{body}{extra}</ANNOTATION_DOCUMENT>\n",
            "utf-8",
        )
        return path

    return write


@pytest.fixture
def said():
    return lambda corpus: [(u.speaker, u.audio.start, u.audio.end, u.words and " ".join(u.words)) for u in corpus]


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
