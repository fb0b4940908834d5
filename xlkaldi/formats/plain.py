"""Kaldi's lines, running text, JSON and CTM."""

import json
from collections.abc import Iterable
from typing import Any

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.utterance import Track
from xlkaldi.formats.document import Document, Passage, Span, seconds, writable
from xlkaldi.formats.lines import lines
from xlkaldi.scoring.scores import line_id, transcript_line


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
    return _ctm_lines(
        (each.track or Track(0, name, str((each.channel or 0) + 1)), word)
        for each in document.passages
        for word in each.words
    )


def aligned_ctm(corpus: Corpus, transcripts: Iterable[Any], phones: bool) -> str:
    """Each line has its utterance's id and counts from its start, unless a reference names the recording."""
    utterances, own, referenced = {each.id: each for each in corpus}, [], list[tuple[Track, Span]]()
    for transcript in transcripts:
        utterance = utterances[transcript.id]
        if track := utterance.track:
            passage = Passage.of(utterance, transcript)
            referenced += [(track, span) for span in (passage.phones if phones else passage.words)]
        else:
            parts, name = transcript.phones if phones else transcript.words, line_id(transcript.id)
            own += [f"{name} 1 {part.start:.3f} {part.end - part.start:.3f} {part.text}\n" for part in parts]
    return _ctm_lines(referenced) + "".join(own)


def _ctm_lines(words: Iterable[tuple[Track, Span]]) -> str:
    return "".join(
        f"{track.file} {track.channel} {seconds(word.start)} {seconds(word.end - word.start)} {word.text}"
        + ("\n" if word.confidence is None else f" {word.confidence:.3f}\n")
        for track, word in sorted(words, key=lambda pair: (pair[0], pair[1].start))
    )


def _json_word(word: Span) -> dict[str, Any]:
    confidence = {} if word.confidence is None else {"confidence": round(float(word.confidence), 3)}
    return {"text": word.text, "start": word.start / 1000, "end": word.end / 1000, **confidence}
