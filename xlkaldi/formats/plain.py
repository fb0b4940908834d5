"""Kaldi's lines, running text, JSON and CTM."""

import json
from typing import Any

from xlkaldi.formats.document import Document, Span, seconds, writable
from xlkaldi.formats.lines import lines
from xlkaldi.scoring.lines import line_id, transcript_line


def kaldi_text(document: Document) -> str:
    return "".join(transcript_line(each.id, (word.text for word in each.words)) + "\n" for each in document.passages)


def running_text(document: Document) -> str:
    return "".join(line.text + "\n" for line in lines(document))


def json_text(document: Document) -> str:
    """One line, so that several recordings make JSON Lines."""
    content = [
        {"text": line.text, "start": line.start / 1000, "end": line.end / 1000}
        | ({"speaker": line.speaker} if line.speaker else {})
        | {"words": [_json_word(word) for word in line.words]}
        for line in lines(document)
    ]
    whole = {"recording": writable(document.name), "seconds": document.end / 1000, "lines": content}
    return json.dumps(whole, ensure_ascii=False) + "\n"


def ctm_text(document: Document) -> str:
    name = line_id(writable(document.name))
    words = [((each.channel or 0) + 1, word) for each in document.passages for word in each.words]
    return "".join(
        f"{name} {channel} {seconds(word.start)} {seconds(word.end - word.start)} {word.text}"
        + ("\n" if word.confidence is None else f" {word.confidence:.3f}\n")
        for channel, word in sorted(words, key=lambda pair: (pair[0], pair[1].start))
    )


def _json_word(word: Span) -> dict[str, Any]:
    confidence = {} if word.confidence is None else {"confidence": round(float(word.confidence), 3)}
    return {"text": word.text, "start": word.start / 1000, "end": word.end / 1000, **confidence}
