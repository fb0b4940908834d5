"""Speech in the forms that the peers and `steps_py/` read."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import soundfile

import xlkaldi as xk
from benchmarks.protocol import Target
from benchmarks.speed.bench import Bench
from local.table_form import Row, write_lines
from xlkaldi.corpus import Utterance

RATE = 16000


def write_speech(folder: Path, utterances: Iterable[Utterance]) -> None:
    """WAV files with three indexes: our table, Kaldi's lists, and the Montreal Forced Aligner's `audio/SPEAKER/`."""
    rows = []
    for each in utterances:
        name = each.id if each.id.startswith(each.speaker) else f"{each.speaker}-{each.id}"
        path, text = folder / "audio" / each.speaker / f"{name}.wav", " ".join(each.words or ())
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, each.audio.read(RATE).clip(-1, 1), RATE, "PCM_16")
        path.with_suffix(".lab").write_text(text, "utf-8")
        rows.append(Row(name, each.speaker, path, each.audio.seconds, text))
    rows.sort(key=lambda row: row.id)
    lines = (f"{row.id}\t{row.speaker}\t{row.audio}\t{row.seconds:.2f}\t{row.text}" for row in rows)
    write_lines(folder / "utterances.tsv", ["id\tspeaker\taudio\tseconds\ttext", *lines])
    by_speaker: dict[str, list[str]] = {}
    for row in rows:
        by_speaker.setdefault(row.speaker, []).append(row.id)
    write_table(folder / "data/spk2utt", {speaker: " ".join(ids) for speaker, ids in sorted(by_speaker.items())})
    for name, column in (("wav.scp", "audio"), ("utt2spk", "speaker"), ("text", "text")):
        write_table(folder / "data" / name, {row.id: getattr(row, column) for row in rows})


def write_table(path: Path, values: Mapping[str, object]) -> None:
    write_lines(path, (f"{key} {value}" for key, value in values.items()))


def read_speech(path: Path, lexicon: Path) -> xk.Corpus:
    return xk.Corpus.read(path).normalized(xk.Lexicon.read(lexicon))


def target_speech(bench: Bench, split: str) -> Path:
    target = Target(bench.corpora / bench.target)
    return bench.made(
        f"{bench.target}/{split}", lambda folder: write_speech(folder, read_speech(target.split(split), target.lexicon))
    )
