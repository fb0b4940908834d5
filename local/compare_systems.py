"""The error rates of several systems, each compared with the first."""

from pathlib import Path

from local.command import run
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.utterance import line_id
from xlkaldi.scoring import paired_interval, score
from xlkaldi.text import read_sentences


def main(reference: Path, hypotheses: list[Path]) -> None:
    """Score HYPOTHESES, which `xlkaldi transcribe` printed, against the normalised corpus REFERENCE."""
    spoken = {line_id(each.id): each.words or () for each in Corpus.read(reference)}
    systems = [{line[0]: line[1:] for line in read_sentences(path, normalize=False)} for path in hypotheses]
    for path, heard in zip(hypotheses, systems, strict=True):
        result = score(spoken, heard)
        line = f"{path.stem:<12} WER {result.wer:5.1f}%  CER {result.cer:5.1f}%"
        if heard is not systems[0]:
            low, high = paired_interval(spoken, heard, systems[0])
            line += f"  change in WER, 95% interval: {low:+.1f} to {high:+.1f}"
        print(line)


if __name__ == "__main__":
    run(main)
